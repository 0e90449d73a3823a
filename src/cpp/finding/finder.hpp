// Finds the pulses in a stream, one peak for each. Every stage works on stretches at fixed places
// in the stream, so the peaks do not depend on how it is cut into chunks.
//
//   samples -> deviation from the baseline -> strength, 1 at the threshold -> peaks
#pragma once

#include <optional>

#include "finding/baseline.hpp"
#include "finding/predictor_trigger.hpp"

namespace pdfast {

struct Peak {
  std::int64_t index, channel;
  double baseline;
  std::int8_t polarity;
};

// A sample is a peak if its strength, on whichever channel that is greatest, is at least 1, is the
// first to be the greatest within `reach` samples each way, and is not an earlier pulse's ringing.
class Finder {
 public:
  // With no `level`, it uses the predictor trigger. `block` is that of the baseline.
  Finder(const TraceKernels& kernels, std::size_t channels, std::optional<double> level,
         std::size_t reach, std::size_t block);

  // `held` has one channel a row, from sample `origin`, at most needs_from(), to the latest.
  // Gives the peaks that have become certain, in order. `last` ends the stream.
  std::vector<Peak> advance(const Samples& held, std::size_t origin, bool last);

  // Whether `advance` can go on with these samples.
  bool can_take(const Samples& held, std::size_t origin) const {
    return held.rows == channels_.size() && origin <= needs_from() && origin + held.length >= seen_;
  }

  // No later peak lies before this sample, and no earlier sample is read again.
  std::size_t needs_from() const;

  // Nothing is gained by advancing before the stream is this long.
  std::size_t waits_for() const { return channels_[0].baseline.next_end(); }

  // The height at which a steep pulse is sure to be found.
  double sensitivity() const;

 private:
  struct Channel {
    Baseline baseline;
    std::optional<PredictorTrigger> automatic;
    Trace deviation{}, strength{};
  };

  void search(const Samples& held, std::size_t origin, bool last, std::vector<Peak>& peaks);
  void update_strength(Channel& channel, bool last) const;
  float strongest(std::size_t begin, std::size_t end) const;
  std::size_t first_reaching(float strength, std::size_t begin, std::size_t end) const;
  std::size_t faded_after(std::size_t n, std::size_t end) const;
  bool is_new_pulse(std::size_t n, float top) const;
  std::optional<Peak> peak_at(std::size_t n, const Samples& held, std::size_t origin) const;
  Crest crest_at(std::size_t n, const Trace& deviation) const;

  const TraceKernels* kernels_;
  std::optional<double> level_;
  std::size_t reach_, searched_ = 0, seen_ = 0;
  std::vector<Channel> channels_;
};

}  // namespace pdfast
