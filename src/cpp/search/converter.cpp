#include "search/converter.hpp"

#include <limits>

namespace pdfast {
namespace {

// The runs of at least `least` blocks that pass the test.
template <class Test>
std::vector<Run> runs_of(size_t blocks, size_t least, const Test& test) {
  std::vector<Run> runs;
  for (size_t begin = 0, end; begin < blocks; begin = end + 1) {
    for (end = begin; end < blocks && test(end);) ++end;
    if (end - begin >= least) runs.push_back({begin, end});
  }
  return runs;
}

struct Steps {
  float least = std::numeric_limits<float>::infinity(), range = 0;
  size_t changes = 0, examined = 0;
};

// The least gap between the values, or between the slopes, in the first blocks that bend.
Steps steps_of(const float* x, size_t length, const float* bends, float rounding, bool is_integer) {
  Steps steps;
  std::vector<float> values{x[0]};
  const auto take = [&](float gap) {
    if (gap > rounding) steps.least = std::min(steps.least, gap);
  };
  for (size_t n = 0; n < length && values.size() < kStepValues; n += kBlock) {
    steps.examined = std::min(n + kBlock, length);
    if (!(bends[n / kBlock] > rounding)) continue;
    for (size_t m = std::max<size_t>(n, 1); m + 1 < std::min(n + kBlock + 1, length); ++m) {
      take(std::abs(x[m + 1] - 2 * x[m] + x[m - 1]));
      if (x[m] != values.back()) values.push_back(x[m]);
    }
  }
  if (!(is_integer && steps.least == 1)) {  // No gap between integers could be less.
    std::sort(values.begin(), values.end());
    for (size_t i = 1; i < values.size(); ++i) take(values[i] - values[i - 1]);
  }
  for (const float value : values) steps.range = std::max(steps.range, std::abs(value - x[0]));
  steps.changes = values.size() - 1;
  return steps;
}

}  // namespace

Converter examine_converter(const float* x, size_t length, const float* bends, float rounding,
                            bool is_integer, bool had_noise) {
  const size_t blocks = whole_parts(length, kBlock);
  const Steps steps = steps_of(x, length, bends, rounding, is_integer);
  // Equal pulses on a still signal also differ by one gap. It is the converter's step only if
  // something larger shows, or if the signal flickers too often for pulses.
  const bool is_step = steps.range > kLeastPulseSteps * steps.least ||
                       double(steps.changes) > kFlickerShare * double(steps.examined);
  const float step = std::max(is_step ? steps.least : float(is_integer), rounding);

  // A line that was rounded to steps bends by one step, and a single step off it by two.
  const auto bends_at = [&](size_t i) { return bends[i] > 1.5f * step; };
  std::uint32_t straight = 0;
  for (size_t i = 0; i < blocks; ++i) straight += !bends_at(i);
  if (straight == 0 && blocks >= kNoisyBlocks) return {step, true, {}};
  size_t noisy = 0;
  for (const Run& run : runs_of(blocks, kNoisyBlocks, bends_at)) noisy += run.size();
  Converter converter{step, had_noise || double(noisy) >= kNoisyShare * double(blocks), {}};
  if (!converter.has_noise) return converter;

  // Where faint noise leaves some blocks straight, a run of them has to be too long for chance.
  const auto is_straight = [&](size_t i) { return !bends_at(i); };
  const double chance =
      double(runs_of(blocks, 1, is_straight).size()) / double(blocks - straight + 1);
  const double unlikely = std::log(kLostChance) / std::log(std::clamp(chance, 1e-9, 0.5));
  for (Run run : runs_of(blocks, std::max(kLostBlocks, size_t(unlikely)), is_straight)) {
    run = {run.begin - (run.begin > 0), std::min(run.end + 1, blocks)};  // Those are partly lost.
    if (converter.lost.empty() || converter.lost.back().end < run.begin) {
      converter.lost.push_back(run);
    }
    converter.lost.back().end = run.end;
  }
  return converter;
}

}  // namespace pdfast
