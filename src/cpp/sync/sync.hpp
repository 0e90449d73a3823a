// The sync of one frame, as it arrives in chunks: its phase and its RMS at any sample.
#pragma once

#include "sync/edges.hpp"
#include "sync/tracker.hpp"

namespace pdfast {

struct PhaseAndRms {
  double degrees = NAN, rms = NAN;
};

// Under an alternating voltage it has phases, and under impulses edges. It always has a level.
enum class VoltageKind { alternating, direct, impulse };

// The mean and the range of the sync, up to this sample.
struct Level {
  size_t until = 0, count = 0;
  double sum = 0, low = INFINITY, high = -INFINITY;
};

class Sync {
 public:
  Sync(double fs, VoltageKind kind);

  void feed(Toolkit& tools, const Samples& row);
  void close(Toolkit& tools);

  // Until it is closed, that is the tracker of the mains. Then it is the fastest that has no fault.
  const Tracker& tracker() const { return stages_[chosen_].tracker; }
  SyncFault fault() const { return tracker().fault(high_ - low_); }

  // Whether it is a steady level other than 0, with no more than a ripple on it.
  bool is_direct() const;

  // The phase of samples before this one will not change.
  double known_until() const {
    if (!has_phases_) return INFINITY;
    return tracker().cycles().empty() ? 0 : tracker().cycles().back().until;
  }
  PhaseAndRms at(double sample) const;

  std::vector<Level> levels;
  std::optional<EdgeFinder> edges;

 private:
  // Each takes the means of `factor` values of the one before.
  struct Stage {
    size_t factor;
    Tracker tracker;
    SampleBuffer rest{};  // short of a mean

    std::vector<double> means_of(const TraceKernels& kernels, const Samples& row);
  };

  void add_to_levels(const std::vector<double>& means);

  bool has_phases_;
  size_t means_a_level_;
  std::vector<Stage> stages_;
  size_t chosen_ = 0;
  bool is_closed_ = false;
  double low_ = INFINITY, high_ = -INFINITY;
};

}  // namespace pdfast
