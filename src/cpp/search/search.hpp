// The automatic trigger. A stream is searched in spans at fixed places, each on its own and with a
// margin on both sides for its filters to settle. So neither chunks nor threads change anything.
//
//   samples -> lost buffers -> without drift -> without lines -> bands -> events -> pulses
#pragma once

#include "search/crest.hpp"
#include "search/workspace.hpp"

namespace pdfast {

// What one short stretch shows. A level is the mean peak of its cells outside any pulse, or NaN.
struct Tick {
  float watched;  // samples
  float plain_level, sharp_level, round_level;
  bool has_noise;  // of a step or more, here or earlier
};

struct Findings {
  std::vector<Pulse> pulses;
  std::vector<Tick> ticks;
  // In the worst part that was watched, a pulse of this height is found: of any shape, and of one
  // sample. They are 0 if nothing was watched.
  float slow_sensitivity = 0, fast_sensitivity = 0;
};

// Searches one channel.
class Search {
 public:
  // All in samples. `tick` is a power of two, and so is `drift_spacing`, which lies between the
  // knots of the drift. After an edge of a square wave, the level holds for `step_hold`.
  Search(const KernelSet& kernels, size_t tick, size_t drift_spacing, size_t step_hold)
      : kernels_(&kernels), tick_(tick), drift_spacing_(drift_spacing), step_hold_(step_hold) {}

  // Searches up to `end`, which is a multiple of kSpan unless the stream ends there. `held` is one
  // row, from sample `origin` on, and has the margins. A short last span joins the one before.
  Findings advance(const Samples& held, size_t origin, size_t end, const Execution& execution);

  size_t searched_to() const { return searched_to_; }

 private:
  // What one span shows on its own.
  struct SpanFindings : Findings {
    std::vector<size_t> ends;  // of each pulse
    bool has_noise = false;
  };

  // `own` is the span without its margins.
  SpanFindings search_span(Workspace& workspace, const Samples& held, size_t origin, Run own) const;
  void join(const SpanFindings& span, Findings& findings);

  const KernelSet* kernels_;
  size_t tick_, drift_spacing_, step_hold_;
  size_t searched_to_ = 0, busy_to_ = 0;  // The latest pulse ends at busy_to_.
  bool had_noise_ = false;
};

}  // namespace pdfast
