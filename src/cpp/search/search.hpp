// The automatic trigger. A stream is searched in spans at fixed places, each on its own and with a
// margin on both sides for its filters to settle. So neither chunks nor threads change anything.
//
//   samples -> lost buffers -> without drift -> without lines -> bands -> events -> pulses
#pragma once

#include "search/crest.hpp"
#include "search/workspace.hpp"

namespace pdfast {

// All in samples. `tick` is a power of two, and so is `drift_spacing`, which lies between the knots
// of the drift. After an edge of a square wave, the level holds for `step_hold`.
struct SearchScales {
  explicit SearchScales(double fs);
  size_t tick, drift_spacing, step_hold;
};

// What one short stretch shows. A level is the mean peak of its cells outside any pulse, or NaN.
struct Tick {
  float watched;  // samples
  float plain_level, sharp_level, round_level;
  float sensitivity;  // the height from which a pulse of any shape is found
};

struct SpanFindings {
  std::vector<Pulse> pulses;
  std::vector<Tick> ticks;
  // In the worst part that was watched, a pulse of this height is found: of any shape, and of one
  // sample. They are 0 if nothing was watched.
  float slow_sensitivity = 0, fast_sensitivity = 0;
  bool has_noise = false;  // of a step or more, here or earlier
  bool has_lost = false;   // a buffer
};

// `held` has the span and its margins, as far as the stream goes. If the signal `had_noise` in an
// earlier span, a still stretch is a lost buffer.
SpanFindings search_span(Workspace& workspace, const SearchScales& scales, const HeldChannel& held,
                         Run span, bool had_noise);

// The nearest power of two within these bounds.
size_t power_of_two(double value, size_t least, size_t most);

}  // namespace pdfast
