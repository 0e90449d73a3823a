// From an event to its pulse: the crest, the height, the polarity and the length.
#pragma once

#include <optional>

#include "pulses/pulse.hpp"
#include "search/events.hpp"

namespace pdfast {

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
