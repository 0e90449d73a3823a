// The sync of one frame, as it arrives in chunks: its phase and its RMS at any sample.
#pragma once

#include "sync/tracker.hpp"

namespace pdfast {

struct PhaseAndRms {
  double degrees = NAN, rms = NAN;
};

class Sync {
 public:
  explicit Sync(double fs);

  void feed(Toolkit& tools, const Samples& row);
  void close(Toolkit& tools);

  // Until it is closed, that is the tracker of the mains. Then it is the fastest that has no fault.
  const Tracker& tracker() const { return stages_[chosen_].tracker; }
  SyncFault fault() const { return tracker().fault(high_ - low_); }

  // Whether it is a steady level other than 0, with no more than a ripple on it.
  bool is_direct() const;

  // The phase of samples before this one will not change.
  double known_until() const {
    return tracker().cycles().empty() ? 0 : tracker().cycles().back().until;
  }
  PhaseAndRms at(double sample) const;

 private:
  // Each takes the means of `factor` values of the one before.
  struct Stage {
    size_t factor;
    Tracker tracker;
    SampleBuffer rest{};  // short of a mean

    std::vector<double> means_of(const TraceKernels& kernels, const Samples& row);
  };

  std::vector<Stage> stages_;
  size_t chosen_ = 0;
  bool is_closed_ = false;
  double low_ = INFINITY, high_ = -INFINITY;
};

}  // namespace pdfast
