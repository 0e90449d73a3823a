// The symmetric Kullback-Leibler divergence, for a tile of pairs at a time:
//   2 J(p, q) = sum_k (p[k] - q[k]) (log p[k] - log q[k]),  over the bins where both are above 0.
// A zero bin is stored with a logarithm of 0. The sum then runs over every bin, and a second pass
// over the few bins with zeros takes back what they added.
#pragma once

#include "simd/buffer.hpp"
#include "simd/lanes.hpp"
#include "simd/math.hpp"

namespace pdfast::PDFAST_ISA {

// A tile's sums fill half the registers.
constexpr size_t kTileVectors = 2, kTileRows = kRegisters / 4;

// The differences keep the adders twice as busy as the multipliers. So in float64 every third bin
// is multiplied out instead: p log p + q log q - p log q - q log p, where the first two terms are
// summed beforehand. That cancels, which float32 cannot afford.
template <class T>
constexpr bool kMultiplyOut = sizeof(T) == 8;

template <class V>
PDFAST_INLINE V log_or_zero(V p) {
  using T = Scalar<V>;
  // A subnormal p is scaled into the normal range.
  const auto normal = p >= Format<T>::smallest_normal;
  const V logarithm = log(normal ? p : p * T(0x1p60));
  return p > 0 ? (normal ? logarithm : logarithm - T(60 * kLog2)) : V{};
}

// `Width` entries (vectors, or single spectra) side by side, bin by bin.
template <class Entry, size_t Width>
struct SpectraBlock {
  struct Bin {
    Entry value[Width], log[Width];
  };

  SpectraBlock() = default;
  explicit SpectraBlock(size_t size) : bins(size), zero_bins(size) {}

  Buffer<Bin> bins;
  Buffer<std::uint32_t> zero_bins;  // The first zero_count are the bins where any entry is 0.
  size_t zero_count = 0;
  Entry own_terms[Width]{};  // sum of p log p over the bins that are multiplied out
};

template <class T>
using LaneSpectra = SpectraBlock<Vec<T>, kTileVectors>;
template <class T>
using RowSpectra = SpectraBlock<T, kTileRows>;
template <class T>
constexpr size_t kTileLanes = kTileVectors * kLanes<T>;

// Completes a block whose values have been written.
template <class T>
void take_logarithms(LaneSpectra<T>& spectra) {
  size_t zero_count = 0;
  for (size_t k = 0; k < spectra.bins.size(); ++k) {
    auto& bin = spectra.bins[k];
    Vec<T> least = bin.value[0];
    PDFAST_UNROLL
    for (size_t v = 0; v < kTileVectors; ++v) least = min(least, bin.value[v]);
    if (any(least < Format<T>::smallest_normal)) {
      spectra.zero_bins[zero_count++] = std::uint32_t(k);
      for (size_t v = 0; v < kTileVectors; ++v) bin.log[v] = log_or_zero(bin.value[v]);
    } else {
      PDFAST_UNROLL
      for (size_t v = 0; v < kTileVectors; ++v) bin.log[v] = log(bin.value[v]);
    }
  }
  spectra.zero_count = zero_count;
  for (size_t v = 0; kMultiplyOut<T> && v < kTileVectors; ++v) {
    Vec<T> sum{};
    for (size_t k = 2; k < spectra.bins.size(); k += 3)
      sum += spectra.bins[k].value[v] * spectra.bins[k].log[v];
    spectra.own_terms[v] = sum;
  }
}

// Fills `spectra` with the rows of `array` from `first` on. Lanes past the last row repeat it.
template <class T>
void load_spectra(const Samples& array, size_t first, LaneSpectra<T>& spectra) {
  for (size_t v = 0; v < kTileVectors; ++v) {
    load_lanes<T>(array, first + v * kLanes<T>,
                  [v, bins = spectra.bins.data()](size_t k, Vec<T> p) { bins[k].value[v] = p; });
  }
  take_logarithms<T>(spectra);
}

// Fills `count` blocks with the rows of `array` from `first` on, by way of `scratch`.
template <class T>
void load_spectra(const Samples& array, size_t first, RowSpectra<T>* blocks, size_t count,
                  LaneSpectra<T>& scratch) {
  static_assert(kTileLanes<T> % kTileRows == 0 || kTileRows % kTileLanes<T> == 0);
  constexpr size_t run = kTileRows < kTileLanes<T> ? kTileRows : kTileLanes<T>;
  for (size_t row = 0; row < count * kTileRows; row += run) {
    const size_t lane = row % kTileLanes<T>, entry = row % kTileRows;
    if (lane == 0) load_spectra<T>(array, first + row, scratch);
    const auto copy = [&](T* to, const Vec<T>* from) {
      __builtin_memcpy(to + entry, reinterpret_cast<const T*>(from) + lane, run * sizeof(T));
    };
    RowSpectra<T>& block = blocks[row / kTileRows];
    for (size_t k = 0; k < array.length; ++k) {
      copy(block.bins[k].value, scratch.bins[k].value);
      copy(block.bins[k].log, scratch.bins[k].log);
    }
    copy(block.own_terms, scratch.own_terms);
    if (entry + run < kTileRows) continue;
    block.zero_count = 0;
    for (size_t k = 0; k < array.length; ++k) {
      int zeros = 0;
      for (const T value : block.bins[k].value) zeros |= value == 0;
      if (zeros) block.zero_bins[block.zero_count++] = std::uint32_t(k);
    }
  }
}

template <class T>
struct Tile {
  template <class Update>
  PDFAST_INLINE void for_each(Update update) {
    PDFAST_UNROLL
    for (size_t i = 0; i < size; ++i) update(cells[i], i / kTileVectors, i % kTileVectors);
  }

  PDFAST_INLINE void exp2() {
    constexpr size_t step = kRegisters / 4;
    PDFAST_UNROLL
    for (size_t i = 0; i < size; i += step) exp2_each<step>(cells + i);
  }

  static constexpr size_t size = kTileRows * kTileVectors;
  Vec<T> cells[size];
};

// 2 J times this is the base-2 logarithm of the kernel, exp(-J / sigma).
constexpr double exponent_scale(double sigma) { return -0.5 / (sigma * kLog2); }

// 2 J between each lane of `lanes` and each row of `rows`.
template <class T>
PDFAST_INLINE Tile<T> twice_divergence(const LaneSpectra<T>& lanes, const RowSpectra<T>& rows) {
  const auto* p = lanes.bins.data();
  const auto* q = rows.bins.data();
  const size_t bins = lanes.bins.size();
  Tile<T> tile;
  tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
    sum = kMultiplyOut<T> ? lanes.own_terms[v] + rows.own_terms[r] : Vec<T>{};
  });
  const auto add_differences = [&](size_t k) __attribute__((always_inline)) {
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      sum += (p[k].value[v] - q[k].value[r]) * (p[k].log[v] - q[k].log[r]);
    });
  };

  size_t k = 0;
  for (; kMultiplyOut<T> && k + 3 <= bins; k += 3) {
    add_differences(k);
    add_differences(k + 1);
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      sum -= p[k + 2].value[v] * q[k + 2].log[r];
      sum -= p[k + 2].log[v] * q[k + 2].value[r];
    });
  }
  for (; k < bins; ++k) add_differences(k);

  for (size_t i = 0; i < lanes.zero_count; ++i) {  // Where p = 0, q log q was added.
    const size_t zero = lanes.zero_bins[i];
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      const Vec<T> is_zero = p[zero].value[v] == 0 ? splat(T(1)) : Vec<T>{};
      sum -= is_zero * (q[zero].value[r] * q[zero].log[r]);
    });
  }
  for (size_t i = 0; i < rows.zero_count; ++i) {  // Where q = 0, p log p was added.
    const size_t zero = rows.zero_bins[i];
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      const Vec<T> is_zero = splat(q[zero].value[r]) == 0 ? splat(T(1)) : Vec<T>{};
      sum -= is_zero * (p[zero].value[v] * p[zero].log[v]);
    });
  }
  tile.for_each([](Vec<T>& sum, size_t, size_t) { sum = max(sum, Vec<T>{}); });
  return tile;
}

}  // namespace pdfast::PDFAST_ISA
