// The symmetric Kullback-Leibler divergence, for a tile of pairs at a time:
//   2 J(p, q) = sum_k (p[k] - q[k]) (log p[k] - log q[k]),  over the bins where both are above 0.
// A zero bin is stored with a logarithm of 0. The sum then runs over every bin, and a second pass
// over the few bins with zeros takes back what they added.
#pragma once

#include "simd/multiply_add.hpp"
#include "spectrum/spectra.hpp"

namespace pdfast::PDFAST_ISA {

template <class T, size_t Rows = kTileRows>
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

  static constexpr size_t size = Rows * kTileVectors;
  Vec<T> cells[size];
};

// 2 J times this is the base-2 logarithm of the kernel, exp(-J / sigma).
constexpr double exponent_scale(double sigma) { return -0.5 / (sigma * kLog2); }

// Which argument of J(p, q) lies along the lanes. The terms are added in the same order either
// way, so the results agree to the last bit.
enum class Along { first, second };

// 2 J between each lane of `lanes` and each row of `rows`.
template <class T, Along along = Along::first, size_t Rows>
PDFAST_INLINE Tile<T, Rows> twice_divergence(const LaneSpectra<T>& lanes,
                                             const SpectraBlock<T, Rows>& rows) {
  const auto* a = lanes.bins.data();
  const auto* b = rows.bins.data();
  const size_t bins = lanes.bins.size();
  Tile<T, Rows> tile;
  tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
    sum = kMultiplyOut<T> ? lanes.own_terms[v] + rows.own_terms[r] : Vec<T>{};
  });
  // The loop over three bins has no registers to spare for holding the lanes.
  const auto fetch = [](const Vec<T>& v) __attribute__((always_inline)) {
    return kMultiplyOut<T> ? v : load_once(reinterpret_cast<const T*>(&v));
  };
  const auto add_differences = [&](size_t k) __attribute__((always_inline)) {
    Vec<T> value[kTileVectors], logarithm[kTileVectors];
    PDFAST_UNROLL
    for (size_t v = 0; v < kTileVectors; ++v) {
      value[v] = fetch(a[k].value[v]);
      logarithm[v] = fetch(a[k].log[v]);
    }
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      sum = multiply_add(value[v] - b[k].value[r], logarithm[v] - b[k].log[r], sum);
    });
  };

  size_t k = 0;
  for (; kMultiplyOut<T> && k + 3 <= bins; k += 3) {
    add_differences(k);
    add_differences(k + 1);
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      const auto& lane = a[k + 2];
      const auto& row = b[k + 2];
      if (along == Along::first) sum = multiply_subtract(lane.value[v], splat(row.log[r]), sum);
      sum = multiply_subtract(lane.log[v], splat(row.value[r]), sum);
      if (along == Along::second) sum = multiply_subtract(lane.value[v], splat(row.log[r]), sum);
    });
  }
  for (; k < bins; ++k) add_differences(k);

  // Where one side is 0, the other's p log p was added.
  const auto take_back = [](Vec<T>& sum, Vec<T> value, Vec<T> added) {
    sum = multiply_subtract(value == 0 ? splat(T(1)) : Vec<T>{}, added, sum);
  };
  const auto take_back_at_lane_zeros = [&]() __attribute__((always_inline)) {
    for (size_t i = 0; i < lanes.zero_count; ++i) {
      const size_t zero = lanes.zero_bins[i];
      tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
        take_back(sum, a[zero].value[v], splat(b[zero].value[r] * b[zero].log[r]));
      });
    }
  };
  if constexpr (along == Along::first) take_back_at_lane_zeros();
  for (size_t i = 0; i < rows.zero_count; ++i) {
    const size_t zero = rows.zero_bins[i];
    tile.for_each([&](Vec<T>& sum, size_t r, size_t v) {
      take_back(sum, splat(b[zero].value[r]), a[zero].value[v] * a[zero].log[v]);
    });
  }
  if constexpr (along == Along::second) take_back_at_lane_zeros();
  tile.for_each([](Vec<T>& sum, size_t, size_t) { sum = max(sum, Vec<T>{}); });
  return tile;
}

// The same, out of line. The sums and their terms take every register, so a caller's own vectors
// would push some of them into memory.
template <class T>
__attribute__((noinline)) void store_twice_divergence(const LaneSpectra<T>& lanes,
                                                      const RowSpectra<T>& rows, Tile<T>& out) {
  twice_divergence<T>(lanes, rows).for_each([&](Vec<T> sum, size_t r, size_t v) {
    out.cells[r * kTileVectors + v] = sum;
  });
}

}  // namespace pdfast::PDFAST_ISA
