#include "acquire/coverage.hpp"

#include <utility>

namespace pdfast {

void Coverage::add(const SpanFindings* found, size_t loops, size_t frame, Run span, size_t tick) {
  const SpanFindings& last = found[loops - 1];
  searched += span.size(), has_noise |= found->has_noise;
  slow_sensitivity = std::max({slow_sensitivity, found->slow_sensitivity, last.slow_sensitivity});
  fast_sensitivity = std::max({fast_sensitivity, found->fast_sensitivity, last.fast_sensitivity});
  for (size_t i = 0, begin = span.begin; begin < span.end; ++i, begin += tick) {
    const Tick& own = found->ticks[i];
    const size_t end = std::min(begin + tick, span.end);
    PlacedTick placed{own, frame, (begin + end) / 2, !found->has_noise && own.plain_level == 0};
    placed.watched = std::min(own.watched, last.ticks[i].watched);
    const size_t count = size_t(placed.watched);
    watched += count, still += placed.is_still ? count : 0;
    if (placed.is_still || count < end - begin)
      add_gap({frame, begin, end, placed.is_still, found->has_lost});
    tick_runs.offer([&] { return placed; }), single_ticks.offer([&] { return placed; });
  }
}

void Coverage::count_under(double level, const std::vector<Pulse>& pulses) {
  for (const Pulse& pulse : pulses) {
    const double height = std::abs(pulse.amplitude - pulse.baseline);
    if (height < level) ++under_level, largest_under_level = std::max(largest_under_level, height);
  }
}

void Coverage::offer_stretches(const HeldChannel* held, Run run) {
  chosen_.offer(run.size() / kStretchSamples,
                [&](size_t i) { return Stretch{held, run.begin + i * kStretchSamples}; });
}

void Coverage::keep_stretches(size_t loops) {
  std::vector<Stretch>& chosen = chosen_.items();
  const size_t size = loops * kStretchSamples;
  size_t kept = 0;
  for (; kept < chosen.size() && !chosen[kept].held; ++kept) {
    stretches_.move_back(std::exchange(chosen[kept].start, kept * size), kept * size, size);
  }
  stretches_.truncate(kept * size);
  for (; kept < chosen.size(); ++kept) {
    const auto [held, start] = std::exchange(chosen[kept], {nullptr, kept * size});
    for (size_t i = 0; i < loops; ++i)
      stretches_.append(held[i].part(start, start + kStretchSamples));
  }
}

void Coverage::add_gap(const Gap& gap) {
  const bool goes_on = !gaps.empty() && gaps.back().frame == gap.frame &&
                       gaps.back().end == gap.begin && gaps.back().is_still == gap.is_still;
  goes_on ? void(gaps.back().end = gap.end) : gaps.push_back(gap);
}

}  // namespace pdfast
