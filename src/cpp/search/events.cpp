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

  void take(size_t cell, const Strengths& strengths) {
    for (size_t band = 0; band < kBands; ++band) {
      const float strength = strengths[band];
      event_.top[band] = strength > event_.strength[band] ? cell : event_.top[band];
      event_.strength[band] = std::max(event_.strength[band], strength);
      if (strength < kFadedStrength) continue;
      event_.cells.end = cell + 1;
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
    if (cell < event_.cells.end + kShortestPauseCells) return false;
    const size_t wait = std::max(pause(event_.strongest_band()), event_.cells.size() / 2);
    return cell >= event_.cells.end + std::min(wait, kLongestPauseCells);
  }

  // The cell before this one is left out of the pause, since the rise may have begun in it.
  bool another_starts_at(size_t cell, const Strengths& strengths) const {
    if (cell < event_.cells.begin + 1 + kShortestPauseCells) return false;
    for (size_t band = 0; band < kBands; ++band) {
      const float now = strengths[band], top = event_.strength[band];
      const bool may_be_another = (std::min(now, top) >= 1) & (now >= top / kTailRatio) &
                                  (cell > body_[band].end + kShortestPauseCells) &
                                  (kRise * bands_.strength(band, cell - 2) <= now);
      if (!may_be_another) continue;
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

// Where further pulses start among these peaks of fine cells. Each rises steeply from a pause,
// which no ringing does. It and the pulse before both stand well above that, and neither is a mere
// lump.
std::vector<size_t> later_starts(const float* peaks, size_t count, float threshold) {
  std::vector<size_t> starts;
  for (size_t i = 1, top_at = 0; i < count; ++i) {
    const float now = peaks[i], top = peaks[top_at], smaller = std::min(now, top);
    // Nearly every cell fails here, and one branch is easier to foresee than four.
    const float before_rise = peaks[before(i, kFineRise + 1)];
    if ((i > top_at + kFinePause + kFineRise) & (smaller >= threshold) & (now >= top / kTailRatio) &
        (before_rise <= std::max(smaller / kRise, kFadedStrength * threshold))) {
      const float* rise = peaks + i - kFineRise;
      const float valley = *std::max_element(rise - kFinePause, rise);
      const float next = *std::max_element(peaks + i, peaks + std::min(i + kFinePause, count));
      const bool has_faded =
          valley < kFadedStrength * threshold && smaller >= kClearStrength * threshold;
      if ((kRise * valley <= smaller || has_faded) && top >= next / kTailRatio) {
        starts.push_back((top_at = i) - kFineRise);
      }
    }
    top_at = now > top ? i : top_at;
  }
  return starts;
}

}  // namespace

std::vector<Event> with_trains_parted(const Toolkit& tools, const std::vector<Event>& events,
                                      const Bands& bands, const float* cleaned) {
  std::vector<Event> parted;
  std::vector<float> peaks;
  for (const Event& event : events) {
    const Run all = event.samples();
    const float threshold = bands.threshold(kPlainBand, event.top[kPlainBand]);
    std::vector<size_t> ends;
    if (event.strength[kPlainBand] >= 1) {
      peaks.resize(all.size() / kFineCell + kTraceSlack);
      tools.search.run_maxima(cleaned + all.begin, kFineCell, all.size() / kFineCell, peaks.data());
      ends = later_starts(peaks.data(), all.size() / kFineCell, threshold);
    }
    if (ends.empty()) {
      parted.push_back(event);
      continue;
    }
    ends.push_back(all.size() / kFineCell);
    size_t begin = 0;
    for (const size_t end : ends) {
      const size_t top = size_t(std::max_element(&peaks[begin], &peaks[end]) - peaks.data());
      const Run samples{all.begin + begin * kFineCell, all.begin + end * kFineCell};
      Event one{{samples.begin / kCell, whole_parts(samples.end, kCell)}, {}, {}, samples};
      one.strength[kPlainBand] = peaks[top] / threshold;
      one.top.fill((all.begin + top * kFineCell) / kCell);
      if (bands.strength(one.top[kPlainBand]) > 0) parted.push_back(one);
      begin = end;
    }
  }
  return parted;
}

std::vector<Event> events_of(const Bands& bands) {
  std::vector<Event> events;
  for (size_t from = 0, first; (first = bands.next_reaching(from)) < bands.cells();) {
    size_t cell = first;
    while (cell > from && bands.strength(cell - 1) >= kFadedStrength) --cell;
    OpenEvent open(bands, cell);
    bool another = false;
    for (; cell < bands.cells(); ++cell) {
      if (cell > first && open.has_faded_by(cell)) break;
      const Strengths strengths = bands.strengths(cell);
      if (cell > first && (another = open.another_starts_at(cell, strengths))) break;
      open.take(cell, strengths);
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
