#include "search/echoes.hpp"

#include <numeric>

namespace pdfast {
namespace {

constexpr size_t kAround = 4 * kCell;  // An echo is worked out this far to each side of an event.
constexpr size_t kStretch = 2 * (kAround + kBandReach);

float strength_of(const Event& event) { return event.strength[event.strongest_band()]; }
size_t top_of(const Event& event) { return event.top[event.strongest_band()]; }

// The samples that hold most of the pulse.
Run gate_of(const Event& event) {
  const size_t top = top_of(event);
  return {kCell * std::max(event.cells.begin, top - std::min(top, kEchoGateCells / 4)),
          kCell * std::min(event.cells.end, top + kEchoGateCells)};
}

}  // namespace

std::vector<Event> without_echoes(const Toolkit& tools, const std::vector<Event>& events,
                                  const Bands& bands, const Background& background,
                                  const float* cleaned) {
  if (background.notch.empty() || events.size() < 2) return events;
  const size_t reach = background.reach() + 2 * kEchoGateCells * kCell;
  const size_t middle = reach + 2 * kEchoGateCells * kCell + kStretch + kTraceSlack;
  std::vector<float> response(2 * middle), echo(kStretch + 4 * kTraceSlack), part(echo), pulse;
  std::copy(background.notch.begin(), background.notch.end(),
            &response[middle - background.reach()]);
  response[middle] -= 1;

  std::vector<size_t> order(events.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return strength_of(events[a]) > strength_of(events[b]);
  });

  BandFilter filter(tools, background);
  std::vector<char> is_pulse(events.size());
  for (const size_t i : order) {
    // echo[n] = sum_m cleaned[m] response[start + n - m], over the gates of the stronger pulses.
    const size_t cell = top_of(events[i]), centre = cell * kCell;
    const auto is_near = [&](size_t j) {
      const size_t other = top_of(events[j]) * kCell;
      return std::max(other, centre) - std::min(other, centre) <= reach;
    };
    size_t j = i;
    while (j > 0 && is_near(j - 1)) --j;
    std::fill(echo.begin(), echo.end(), 0.0f);
    bool has_echo = false;
    for (; j < events.size() && is_near(j); ++j) {
      if (!is_pulse[j]) continue;
      const Run gate = gate_of(events[j]);
      pulse.assign(std::make_reverse_iterator(cleaned + gate.end),
                   std::make_reverse_iterator(cleaned + gate.begin));
      const float* lags = &response[middle + centre - kStretch / 2 - (gate.end - 1)];
      tools.search.correlate(lags, pulse.data(), pulse.size(), kStretch, part.data());
      for (size_t n = 0; n < kStretch; ++n) echo[n] += part[n];
      has_echo = true;
    }
    is_pulse[i] = !has_echo;
    if (has_echo) filter.run(echo.data() + kBandReach, 2 * kAround);
    for (size_t band = 0; band < kBands && !is_pulse[i]; ++band) {
      const float size = tools.trace.largest_magnitude(filter.samples(band),
                                                       2 * kAround / BandFilter::stride(band));
      const float left =
          events[i].strength[band] - kEchoMargin * size / bands.threshold(band, cell);
      is_pulse[i] = events[i].strength[band] >= 1 && left >= kLeftBesideEcho;
    }
  }

  std::vector<Event> pulses;
  for (size_t i = 0; i < events.size(); ++i) {
    if (is_pulse[i]) pulses.push_back(events[i]);
  }
  return pulses;
}

}  // namespace pdfast
