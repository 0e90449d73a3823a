#include "acquire/pulse_table.hpp"

#include "search/search.hpp"

namespace pdfast {
namespace {

// At either end of the frame, the window moves inward.
Run window_at(size_t crest, size_t window, size_t place, size_t end) {
  const size_t begin = std::min(before(crest, place), before(end, window));
  return {begin, std::min(begin + window, end)};
}

}  // namespace

void PulseTable::add(const HeldChannel* held, size_t frame, const std::vector<Pulse>& pulses) {
  for (const Pulse& pulse : pulses) {
    polarity_.count(pulse.lobes);
    if (!window_ && lengths_.size() < kPulsesThatChoose) lengths_.push_back(pulse.length);
  }
  polarity_.adapt();
  if (lengths_.size() == kPulsesThatChoose) choose_window(held->end());
  for (const Pulse& pulse : pulses) {
    const double height =
        polarity_.polarity(pulse.lobes) * std::abs(pulse.amplitude - pulse.baseline);
    rows.push_back({frame, pulse.crest, pulse.amplitude, pulse.baseline, height,
                    std::uint32_t(pulse.crest - pulse.busy.begin),
                    std::uint32_t(pulse.busy.end - pulse.crest)});
    if (window_) {
      cut(held, pulse.crest);
      continue;
    }
    const Run widest = window_at(pulse.crest, kWidestWindow, kWidestWindow / 4, held->end());
    waiting_.push_back({pulse.crest, widest.begin, std::vector<SampleBuffer>(loops_)});
    for (size_t i = 0; i < loops_; ++i) {
      waiting_.back().loops[i].append(held[i].part(widest.begin, widest.end));
    }
  }
}

void PulseTable::choose_window(size_t frame_length) {
  if (window_) return;
  std::sort(lengths_.begin(), lengths_.end());
  const size_t length = lengths_.empty() ? 0 : lengths_[lengths_.size() * 3 / 4];
  window_ = power_of_two(2 * double(length),
                         std::clamp(4 * place_, kNarrowestWindow, kWidestWindow), kWidestWindow);
  window_ = std::clamp<size_t>(frame_length, 1, window_), place_ = window_ / 4;
  for (const Waiting& pulse : std::exchange(waiting_, {})) {
    const HeldChannel held[] = {{pulse.loops[0].row(), pulse.origin},
                                {pulse.loops.back().row(), pulse.origin}};
    cut(held, pulse.crest);
  }
}

void PulseTable::cut(const HeldChannel* held, size_t crest) {
  const Run run = window_at(crest, window_, place_, held->end());
  for (size_t i = 0; i < loops_; ++i) windows.append(held[i].part(run.begin, run.end));
}

}  // namespace pdfast
