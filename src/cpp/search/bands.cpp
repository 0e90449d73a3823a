#include "search/bands.hpp"

#include <bitset>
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

Values thresholds_of(const Toolkit& tools, const Levels& levels, float deviations, float least) {
  const float step = least / kLeastPulseSteps;
  // Slow noise has few peaks in a block, so its typical peak is low beside its deviation.
  Values ratios(levels.deviation.size());
  for (size_t i = 0; i < ratios.size(); ++i) {
    ratios[i] = levels.deviation[i] / std::max(levels.typical_peak[i], step);
  }
  const size_t count = ratios.size();
  ratios.resize(count + kTraceSlack);
  const float factor = std::max(kThresholdPeaks, deviations * tools.median(ratios.data(), count));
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

// Puts infinities in the place of the unused blocks' values, so that the median is that of the
// rest.
template <size_t Blocks>
void leave_out(const std::bitset<Blocks>& is_used, size_t each, float* values) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  size_t below = each * Blocks / 2 - each * is_used.count() / 2;
  for (size_t i = 0; i < each * Blocks; ++i) {
    if (!is_used[i / each]) values[i] = below ? (--below, -infinity) : infinity;
  }
}

}  // namespace

void BandFilter::run(const float* cleaned, size_t count) {
  constexpr size_t middle = kMostTaps / 2;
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

  // For each group that shows the background: its blocks' peaks, and two samples of each block.
  const size_t rows = whole_parts(groups + 1, 16) * 16;
  Floats shown(kBands * rows * 3 * blocks);
  const auto maxima_of = [&](size_t band) { return shown.data() + band * rows * 3 * blocks; };
  const auto sizes_of = [&](size_t band) { return maxima_of(band) + rows * blocks; };
  std::vector<size_t> level_of(groups);
  size_t levels = 0;

  BandFilter filter(tools, background);
  constexpr Cell all_watched[kGroupCells]{};
  // A record that is all edge has nothing better to show its background.
  const bool any_watched = std::find(cells.begin(), cells.end(), Cell::watched) != cells.end();
  const Cell worst_used = any_watched ? Cell::watched : Cell::edge;
  for (size_t group = 0; group < groups; ++group) {
    const size_t first = group * kGroupCells;
    const bool is_whole = first + kGroupCells <= cells.size() &&
                          std::memcmp(&cells[first], all_watched, kGroupCells) == 0;
    std::bitset<blocks> is_used(is_whole ? ~0ul : 0);
    for (size_t i = 0; !is_whole && i < blocks && first + (i + 1) * block_cells <= cells.size();
         ++i) {
      const Cell* block = &cells[first + i * block_cells];
      is_used[i] = std::max(block[0], block[block_cells - 1]) <= worst_used;
    }
    filter.run(cleaned + group * kGroup, kGroup);
    const bool shows_level =
        is_used.all() || 4 * is_used.count() >= std::min(blocks, cells.size() / block_cells + 1);
    for (size_t band = 0; band < kBands; ++band) {
      if (!is_own(band)) continue;
      const size_t stride = BandFilter::stride(band), half = kPeakBlock / stride / 2;
      const float* samples = filter.samples(band);
      tools.search.run_maxima(samples, kCell / stride, kGroupCells, peaks_[band] + first);
      if (!shows_level) continue;
      float *maxima = maxima_of(band) + levels * blocks,
            *sizes = sizes_of(band) + levels * 2 * blocks;
      tools.search.run_maxima(peaks_[band] + first, block_cells, blocks, maxima);
      for (size_t i = 0; i < blocks; ++i) {
        // The second sample moves along the block, so that no carrier keeps step with them.
        sizes[2 * i] = std::abs(samples[2 * i * half]);
        sizes[2 * i + 1] = std::abs(samples[(2 * i + 1) * half + (7 * i & (half - 1))]);
      }
      if (!is_used.all()) leave_out(is_used, 1, maxima), leave_out(is_used, 2, sizes);
    }
    levels += shows_level;
    level_of[group] = before(levels, 1);
  }

  for (size_t band = 0; band < kBands; ++band) {
    if (!is_own(band)) {
      thresholds_[band] = thresholds_[kPlainBand];
      continue;
    }
    Levels own{Values(rows), Values(rows)};
    tools.trace.row_medians(maxima_of(band), blocks, levels, own.typical_peak.data());
    tools.trace.row_medians(sizes_of(band), 2 * blocks, levels, own.deviation.data());
    own.typical_peak.resize(levels), own.deviation.resize(levels);
    for (float& deviation : own.deviation) deviation *= kMedianToDeviation;
    // Noise lets the slower bands resolve less than a step.
    const float least = converter.has_noise && band > kSharpBand
                            ? converter.step * kLeastSlowSteps
                            : converter.step * kLeastPulseSteps;
    const float deviations =
        kThresholdDeviations - kDeviationsAnOctave * std::log2(float(BandFilter::stride(band)));
    const Values known = levels == 0 ? Values{std::numeric_limits<float>::infinity()}
                                     : thresholds_of(tools, own, deviations, least);
    thresholds_[band].resize(groups);
    for (size_t i = 0; i < groups; ++i) thresholds_[band][i] = known[level_of[i]];
  }
  gains_.resize(groups);
  for (size_t i = 0; i < groups; ++i) {
    for (size_t band = 0; band < kBands; ++band) gains_[i][band] = 1 / thresholds_[band][i];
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
      if (band == kSharpBand && peaks == peaks_[kPlainBand]) continue;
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
