// Parts the cells that reach a threshold into events, one for each pulse. A pulse sets its own dead
// time: it lasts until every band has been quiet for as long as the pulse is wide, or until a band
// that had fallen rises steeply again.
#pragma once

#include <optional>

#include "search/bands.hpp"

namespace pdfast {

struct Event {
  Run cells;
  Strengths strength;              // the greatest in each band
  std::array<size_t, kBands> top;  // the cell at which it is
  std::optional<Run> part{};       // its samples, if it is one of a train of short pulses

  Run samples() const { return part.value_or(Run{cells.begin * kCell, cells.end * kCell}); }

  size_t strongest_band() const {
    return size_t(std::max_element(strength.begin(), strength.end()) - strength.begin());
  }
};

std::vector<Event> events_of(const Bands& bands);

// Without the faint lumps in a much larger pulse's wake. Those lie under the stated sensitivity.
std::vector<Event> without_tails(const std::vector<Event>& events);

// Cells are too coarse for short pulses in quick succession, so those are parted on the signal
// itself.
std::vector<Event> with_trains_parted(const Toolkit& tools, const std::vector<Event>& events,
                                      const Bands& bands, const float* cleaned);

}  // namespace pdfast
