// The notch gives each pulse echoes, before it and after it. Its impulse response says how large.
#pragma once

#include "search/events.hpp"

namespace pdfast {

// Without the events that the echoes of stronger ones explain.
std::vector<Event> without_echoes(const Toolkit& tools, const std::vector<Event>& events,
                                  const Bands& bands, const Background& background,
                                  const float* cleaned);

}  // namespace pdfast
