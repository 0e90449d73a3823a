#include "search/bands.hpp"

#include <limits>
#include <utility>

namespace pdfast {
namespace {

using Values = std::vector<float>;

// What the groups that were watched show of one band's background.
struct Levels {
  Values typical_peak, deviation;
};

float median_of_five(float a, float b, float c, float d, float e) {
  const float low = std::max(std::min(a, b), std::min(c, d));
  const float high = std::min(std::max(a, b), std::max(c, d));
  return std::max(std::min(low, high), std::min(std::max(low, high), e));
}

// The greater of the medians of five groups to the left and to the right. A median passes over a
// long pulse, and the greater one is the loud side's where the noise steps.
Values louder_side(const Values& v) {
  if (v.size() < 5) return Values(v.size(), quantile(v, 0.5));
  Values medians(v.size() - 4), louder(v.size());
  for (size_t i = 0; i < medians.size(); ++i) {
    medians[i] = median_of_five(v[i], v[i + 1], v[i + 2], v[i + 3], v[i + 4]);
  }
  for (size_t i = 0; i < v.size(); ++i) {
    louder[i] = std::max(medians[i < 4 ? 0 : i - 4], medians[std::min(i, medians.size() - 1)]);
  }
  // Near an end, a step may leave too few loud groups for a median of five.
  for (size_t i = 0; i < 3; ++i) {
    louder[i] = std::max(louder[i], std::min(v[0], v[1]));
    louder.rbegin()[i] = std::max(louder.rbegin()[i], std::min(v.rbegin()[0], v.rbegin()[1]));
  }
  return louder;
}

Values thresholds_of(const Levels& levels, float deviations, float least) {
  const float step = least / kLeastPulseSteps;
  // Slow noise has few peaks in a block, so its typical peak is low beside its deviation.
  Values ratios;
  for (size_t i = 0; i < levels.deviation.size(); ++i) {
    ratios.push_back(levels.deviation[i] / std::max(levels.typical_peak[i], step));
  }
  const float factor = std::max(kThresholdPeaks, deviations * quantile(ratios, 0.5));
  Values thresholds = louder_side(levels.typical_peak);
  const Values deviation = louder_side(levels.deviation);
  for (size_t i = 0; i < thresholds.size(); ++i) {
    const bool is_crowded = thresholds[i] > kMostPeakDeviations * deviation[i];
    const float typical =
        is_crowded ? std::min(thresholds[i], std::max(kUsualPeakDeviations * deviation[i], step))
                   : thresholds[i];
    thresholds[i] = std::max(factor * typical, least);
  }
  return thresholds;
}

}  // namespace

void BandFilter::run(const float* cleaned, size_t count) {
  constexpr size_t middle = kPredictorOrder / 2;
  float* free = memory_.data();
  const auto room_for = [&](size_t values) {
    return std::exchange(free, free + (values / kTraceSlack + 3) * kTraceSlack);
  };
  float* sharp = room_for(count);
  if (!background_.sharp.empty()) tools_.filter(cleaned, background_.sharp, count, sharp);
  bands_[kPlainBand] = cleaned, bands_[kSharpBand] = background_.sharp.empty() ? cleaned : sharp;

  // Each band is worked out `halo` samples past both ends, for those that follow.
  size_t halo = (kBandReach - 4) / 2;
  count /= 2;
  float *halved = room_for(count + 2 * halo), *round = room_for(count + 2 * halo);
  tools_.search.halve(cleaned - 2 * halo, count + 2 * halo, halved);
  halo -= middle;
  tools_.filter(halved + middle, background_.round, count + 2 * halo, round);
  bands_[kRoundBand] = round + halo;
  for (size_t band = kRoundBand + 1; band < kBands; ++band) {
    count /= 2, halo = (halo - 4) / 2;
    float* to = room_for(count + 2 * halo);
    tools_.search.halve(bands_[band - 1] - 2 * halo, count + 2 * halo, to);
    bands_[band] = to + halo;
  }
}

Bands::Bands(const Toolkit& tools, const float* cleaned, const Background& background,
             const std::vector<Cell>& cells, const Converter& converter, float* memory)
    : tools_(tools),
      cells_(cells),
      edge_factor_(background.notch.empty() ? 1 : 1 + background.lines_rms / background.rest_rms) {
  constexpr size_t block_cells = kPeakBlock / kCell, blocks = kGroup / kPeakBlock;
  const size_t groups = whole_parts(cells.size(), kGroupCells);
  for (size_t band = 0; band < kBands; ++band) peaks_[band] = memory + band * groups * kGroupCells;

  const auto is_own = [&](size_t band) { return band != kSharpBand || !background.sharp.empty(); };
  if (!is_own(kSharpBand)) peaks_[kSharpBand] = peaks_[kPlainBand];

  BandFilter filter(tools, background);
  Levels levels[kBands];
  std::vector<size_t> level_of(groups), used;
  std::array<float, 2 * blocks + kTraceSlack> maxima{}, sizes{};
  // A record that is all edge has nothing better to show its background.
  const bool any_watched = std::find(cells.begin(), cells.end(), Cell::watched) != cells.end();
  const Cell worst_used = any_watched ? Cell::watched : Cell::edge;
  for (size_t group = 0; group < groups; ++group) {
    const size_t first = group * kGroupCells;
    used.clear();
    for (size_t i = 0; i < blocks && first + (i + 1) * block_cells <= cells.size(); ++i) {
      const Cell* block = &cells[first + i * block_cells];
      if (std::max(block[0], block[block_cells - 1]) <= worst_used) used.push_back(i);
    }
    filter.run(cleaned + group * kGroup, kGroup);
    const bool shows_level = 4 * used.size() >= std::min(blocks, cells.size() / block_cells + 1);
    for (size_t band = 0; band < kBands; ++band) {
      if (!is_own(band)) continue;
      const size_t stride = BandFilter::stride(band), half = kPeakBlock / stride / 2;
      const float* samples = filter.samples(band);
      tools.search.run_maxima(samples, kCell / stride, kGroupCells, peaks_[band] + first);
      if (!shows_level) continue;
      tools.search.run_maxima(peaks_[band] + first, block_cells, blocks, maxima.data());
      for (size_t i = 0; i < used.size(); ++i) {
        maxima[i] = maxima[used[i]];
        // The second sample moves along the block, so that no carrier keeps step with them.
        sizes[2 * i] = std::abs(samples[2 * used[i] * half]);
        sizes[2 * i + 1] = std::abs(samples[(2 * used[i] + 1) * half + (7 * i & (half - 1))]);
      }
      levels[band].typical_peak.push_back(tools.median(maxima.data(), used.size()));
      levels[band].deviation.push_back(kMedianToDeviation *
                                       tools.median(sizes.data(), 2 * used.size()));
    }
    level_of[group] = std::max<size_t>(levels[0].deviation.size(), 1) - 1;
  }

  for (size_t band = 0; band < kBands; ++band) {
    if (!is_own(band)) {
      thresholds_[band] = thresholds_[kPlainBand];
      continue;
    }
    // Noise lets the slower bands resolve less than a step.
    const float least = converter.has_noise && band > kSharpBand
                            ? converter.step * kLeastSlowSteps
                            : converter.step * kLeastPulseSteps;
    const float deviations =
        kThresholdDeviations - kDeviationsAnOctave * std::log2(float(BandFilter::stride(band)));
    const Values known = levels[band].deviation.empty()
                             ? Values{std::numeric_limits<float>::infinity()}
                             : thresholds_of(levels[band], deviations, least);
    for (const size_t level : level_of) thresholds_[band].push_back(known[level]);
  }
}

float Bands::strength(size_t cell) const {
  float most = 0;
  for (size_t band = 0; band < kBands; ++band) most = std::max(most, strength(band, cell));
  return most;
}

size_t Bands::next_reaching(size_t cell) const {
  while (cell < cells()) {
    const size_t end = std::min((cell / kGroupCells + 1) * kGroupCells, cells());
    size_t first = end;
    for (size_t band = 0; band < kBands; ++band) {
      const float *peaks = peaks_[band], level = threshold(band, cell);
      if (tools_.trace.largest_magnitude(peaks + cell, first - cell) < level) continue;
      size_t at = cell;
      while (at < first && !(peaks[at] >= level && strength(band, at) >= 1)) ++at;
      first = at;
    }
    if (first < end) return first;
    cell = end;
  }
  return cells();
}

}  // namespace pdfast
