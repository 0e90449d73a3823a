// From an event to its pulse: the crest, the height, the polarity and the length.
#pragma once

#include <optional>

#include "finding/trace.hpp"
#include "search/events.hpp"

namespace pdfast {

struct Pulse {
  std::int64_t index;   // of the crest
  std::int64_t length;  // in samples
  double baseline;      // the level that the signal has at the crest without the pulse
  std::int8_t polarity;
};

// A span at each stage of its cleaning.
struct Stages {
  HeldChannel recorded;
  const float *levelled, *cleaned;  // without drift; and without lines too
};

// Nothing if the event is an edge of a square wave, whose level holds for `hold` samples, or if it
// is no more than the filters' own response to something farther off.
std::optional<Pulse> pulse_of(const Event& event, const Bands& bands, const Background& background,
                              const Stages& span, size_t hold);

}  // namespace pdfast
