#include "search/events.hpp"

namespace pdfast {
namespace {

// An event that is still going on.
class OpenEvent {
 public:
  OpenEvent(const Bands& bands, size_t begin) : bands_(bands), event_{{begin, begin}, {}, {}} {
    std::fill_n(body_, kBands, Run{begin, begin});
  }

  const Event& event() const { return event_; }

  void take(size_t cell) {
    for (size_t band = 0; band < kBands; ++band) {
      const float strength = bands_.strength(band, cell);
      if (strength > event_.strength[band])
        event_.strength[band] = strength, event_.top[band] = cell;
      if (strength >= kFadedStrength) event_.cells.end = cell + 1;
      const float level = std::max(event_.strength[band] / kRise, kFadedStrength);
      Run& body = body_[band];
      const bool is_apart = cell >= body.end + pause(band) && cell != event_.top[band];
      if (strength < level || is_apart) continue;
      body.end = cell + 1;
      while (bands_.strength(band, body.begin) < level) ++body.begin;
    }
  }

  // A long tail crosses the threshold now and then, so the wait grows with the time so far.
  bool has_faded_by(size_t cell) const {
    const size_t wait = std::max(pause(event_.strongest_band()), event_.cells.size() / 2);
    return cell >= event_.cells.end + std::min(wait, kLongestPauseCells);
  }

  // The cell before this one is left out of the pause, since the rise may have begun in it.
  bool another_starts_at(size_t cell) const {
    for (size_t band = 0; band < kBands; ++band) {
      const float now = bands_.strength(band, cell), top = event_.strength[band];
      if (std::min(now, top) < 1 || now < top / kTailRatio ||
          cell <= body_[band].end + kShortestPauseCells)
        continue;
      float valley = 0;
      for (size_t i = 0; i < kShortestPauseCells; ++i)
        valley = std::max(valley, bands_.strength(band, cell - 2 - i));
      if (kRise * valley <= now) return true;
    }
    return false;
  }

 private:
  size_t pause(size_t band) const { return std::max(body_[band].size(), kShortestPauseCells); }

  const Bands& bands_;
  Event event_;
  Run body_[kBands];  // the cells around the band's top that come near its strength
};

}  // namespace

std::vector<Event> events_of(const Bands& bands) {
  std::vector<Event> events;
  for (size_t from = 0, first; (first = bands.next_reaching(from)) < bands.cells();) {
    size_t cell = first;
    while (cell > from && bands.strength(cell - 1) >= kFadedStrength) --cell;
    OpenEvent open(bands, cell);
    bool another = false;
    for (; cell < bands.cells(); ++cell) {
      if (cell > first && (open.has_faded_by(cell) || (another = open.another_starts_at(cell))))
        break;
      open.take(cell);
    }
    from = cell - another;
    events.push_back(open.event());
    events.back().cells.end = std::min(events.back().cells.end, from);
  }
  return events;
}

std::vector<Event> without_tails(const std::vector<Event>& events) {
  std::vector<Event> pulses;
  size_t wake_end = 0;
  float wake_level = 0;
  for (const Event& event : events) {
    const float strength = event.strength[kPlainBand];
    if (event.cells.begin >= wake_end) wake_level = 0;
    if (strength < wake_level) continue;
    pulses.push_back(event);
    const size_t wake = std::clamp(2 * event.cells.size(), kShortestWakeCells, kLongestWakeCells);
    const float level = std::min(strength / kWakeRatio, kSureOverThreshold);
    if (level >= wake_level) wake_level = level, wake_end = event.cells.end + wake;
  }
  return pulses;
}

}  // namespace pdfast
