// What the search has watched of one signal, and how closely.
#pragma once

#include "acquire/thinned.hpp"
#include "search/search.hpp"

namespace pdfast {

struct PlacedTick : Tick {
  size_t frame, sample;  // of its middle
  bool is_still;         // Where a signal with noise lies still, it is not being measured.
};

// Ticks of one frame that were not wholly watched, or lay still.
struct Gap {
  size_t frame, begin, end;
  bool is_still;
  bool is_lost;  // Its span has a lost buffer. Otherwise the filters may be settling there.
};

class Coverage {
 public:
  // `found` has one entry for each loop.
  void add(const SpanFindings* found, size_t loops, size_t frame, Run span, size_t tick);

  void count_under(double level, const std::vector<Pulse>& pulses);

  // Chooses stretches from these samples. `held` has to last until `keep_stretches` copies them.
  void offer_stretches(const HeldChannel* held, Run run);
  void keep_stretches(size_t loops);

  // Each is (loops, kStretchSamples).
  const SampleBuffer& stretches() const { return stretches_; }

  size_t searched = 0, watched = 0, still = 0;  // samples
  bool has_noise = false;
  float slow_sensitivity = 0, fast_sensitivity = 0;
  // Under a level: the pulses that the search found beneath it, and the largest of them.
  size_t under_level = 0;
  double largest_under_level = 0;
  std::vector<Gap> gaps;
  Thinned<PlacedTick> tick_runs{kKeptTicks, kTickRun}, single_ticks{kKeptSingleTicks, 1};

 private:
  // It starts at this place among the samples that are held, or else among those that are kept.
  struct Stretch {
    const HeldChannel* held;
    size_t start;
  };

  void add_gap(const Gap& gap);

  Thinned<Stretch> chosen_{kKeptStretches, 1};
  SampleBuffer stretches_;
};

}  // namespace pdfast
