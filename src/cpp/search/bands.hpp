// A pulse shows best in the band that suits its length. Band 0 is the cleaned signal itself, which
// shows a pulse of any shape. Bands 1 and 2 are that signal through the filters for a sharp
// and a round pulse. Each further band is the one before, smoothed and at half the rate. Each band
// is kept as its largest magnitude in every cell.
#pragma once

#include "search/background.hpp"
#include "search/converter.hpp"

namespace pdfast {

constexpr size_t kBands = 6, kPlainBand = 0, kSharpBand = 1, kRoundBand = 2;
constexpr size_t kGroupCells = kGroup / kCell;

using Strengths = std::array<float, kBands>;

// A band's value depends on the cleaned signal this far to each side.
constexpr size_t kBandReach = 96;

enum class Cell : char {
  watched,
  edge,  // The filters reach past the measured samples, so only a large pulse counts.
  lost
};

// The bands' own samples for up to kGroup samples of the cleaned signal.
class BandFilter {
 public:
  BandFilter(const Toolkit& tools, const Background& background)
      : tools_(tools), background_(background) {}

  void run(const float* cleaned, size_t count);
  const float* samples(size_t band) const { return bands_[band]; }
  static size_t stride(size_t band) { return size_t{1} << (std::max(band, kSharpBand) - 1); }

 private:
  const Toolkit& tools_;
  const Background& background_;
  Floats memory_{3 * kGroup + 4 * kBands * kTraceSlack};
  const float* bands_[kBands]{};
};

class Bands {
 public:
  // `memory` has room for kBands floats in each cell of whole groups.
  Bands(const Toolkit& tools, const float* cleaned, const Background& background,
        const std::vector<Cell>& cells, const Converter& converter, float* memory);

  size_t cells() const { return cells_.size(); }
  bool is_watched(size_t cell) const { return cells_[cell] == Cell::watched; }
  const float* peaks(size_t band) const { return peaks_[band]; }
  float peak(size_t band, size_t cell) const { return peaks_[band][cell]; }
  float threshold(size_t band, size_t cell) const { return thresholds_[band][cell / kGroupCells]; }

  // 1 at the threshold.
  float strength(size_t band, size_t cell) const {
    const float full = peak(band, cell) * gains_[cell / kGroupCells][band];
    if (is_watched(cell)) return full;
    return band == kPlainBand && cells_[cell] == Cell::edge ? full / edge_factor_ : 0;
  }
  Strengths strengths(size_t cell) const {
    Strengths all;
    for (size_t band = 0; band < kBands; ++band) all[band] = strength(band, cell);
    return all;
  }
  float strength(size_t cell) const;

  // The first cell from this one on that reaches a threshold, or cells().
  size_t next_reaching(size_t cell) const;

 private:
  const Toolkit& tools_;
  const std::vector<Cell>& cells_;
  float edge_factor_;  // on the threshold, since lines leak through the notch at an edge
  float* peaks_[kBands];
  std::vector<float> thresholds_[kBands];  // one a group
  std::vector<Strengths> gains_;           // their inverses
};

}  // namespace pdfast
