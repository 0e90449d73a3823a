// The trigger at a fixed level. Its baseline is worked out in blocks at fixed places in the stream,
// so its pulses do not depend on how that is cut into chunks.
#pragma once

#include "level/baseline.hpp"
#include "pulses/pulse.hpp"

namespace pdfast {

// A sample is a crest if its distance from the baseline, on whichever loop that is greatest,
// reaches the level, is the first to be the greatest within `reach` samples each way, and is not an
// earlier pulse's ringing.
class LevelTrigger {
 public:
  // `block` is that of the baseline.
  LevelTrigger(const TraceKernels& kernels, size_t loops, double level, size_t reach, size_t block)
      : kernels_(&kernels),
        level_(float(level)),
        reach_(reach),
        loops_(loops, {Baseline(kernels, block)}) {}

  // `held` has each loop's samples from needs_from() on. Gives the pulses that have become certain,
  // in order. `last` ends the stream.
  std::vector<Pulse> advance(const HeldChannel* held, bool last);

  // No later crest lies before this sample, and no earlier sample is read again.
  size_t needs_from() const {
    return std::min(before(searched_, reach_), loops_[0].baseline.needs_from());
  }

  // Nothing is gained by advancing before the stream is this long.
  size_t waits_for() const { return loops_[0].baseline.next_end(); }

 private:
  struct Loop {
    Baseline baseline;
    Trace deviation{};
  };

  void search(const HeldChannel* held, bool last, std::vector<Pulse>& pulses);
  float largest(size_t begin, size_t end) const;
  size_t first_reaching(float size, size_t begin, size_t end) const;
  bool is_new_pulse(size_t n, float top) const;
  Pulse pulse_at(size_t n, const HeldChannel* held) const;

  const TraceKernels* kernels_;
  float level_;
  size_t reach_, searched_ = 0;
  std::vector<Loop> loops_;
};

}  // namespace pdfast
