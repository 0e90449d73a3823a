// Blocks of spectra with their logarithms, as the divergence reads them. A zero bin is stored with
// a logarithm of 0, and is listed.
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

template <class T>
constexpr bool multiplied_out(size_t bin) {
  return kMultiplyOut<T> && bin % 3 == 2;
}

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

// Which lanes of a vector a comparison held in.
template <class T>
using VecMask = decltype(Vec<T>{} > 0);

// A lane of a tile's vectors, counted through all of them.
template <class V>
PDFAST_INLINE Scalar<V> lane_of(const V (&vectors)[kTileVectors], size_t lane) {
  return reinterpret_cast<const Scalar<V>*>(vectors)[lane];
}

struct ExactLog {
  template <class V>
  static PDFAST_INLINE V of(V x) {
    return log(x);
  }
};

// Completes a block whose values have been written.
template <class T, class Log = ExactLog>
void take_logarithms(LaneSpectra<T>& spectra) {
  size_t zero_count = 0;
  auto* bins = spectra.bins.data();
  for (size_t k = 0, count = spectra.bins.size(); k < count; ++k) {
    auto& bin = bins[k];
    Vec<T> least = bin.value[0];
    PDFAST_UNROLL
    for (size_t v = 0; v < kTileVectors; ++v) least = min(least, bin.value[v]);
    // A NaN goes this way too, since it would hide a zero in the same lane of another vector.
    if (any(~(least >= Format<T>::smallest_normal))) {
      spectra.zero_bins[zero_count++] = std::uint32_t(k);
      for (size_t v = 0; v < kTileVectors; ++v) bin.log[v] = log_or_zero(bin.value[v]);
    } else {
      PDFAST_UNROLL
      for (size_t v = 0; v < kTileVectors; ++v) bin.log[v] = Log::of(bin.value[v]);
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

// Copies the values in one lane to a lane of another block, which then needs its logarithms.
template <class T>
void copy_values(const LaneSpectra<T>& from, size_t lane, LaneSpectra<T>& to, size_t to_lane) {
  const auto* source = from.bins.data();
  auto* target = to.bins.data();
  for (size_t k = 0, bins = from.bins.size(); k < bins; ++k) {
    reinterpret_cast<T*>(target[k].value)[to_lane] = lane_of(source[k].value, lane);
  }
}

// Copies one lane whole, to a block that has at least as many bins.
template <class T>
void copy_lane(const LaneSpectra<T>& from, size_t lane, SpectraBlock<T, 1>& to) {
  size_t zero_count = 0;
  for (size_t k = 0; k < from.bins.size(); ++k) {
    to.bins[k] = {{lane_of(from.bins[k].value, lane)}, {lane_of(from.bins[k].log, lane)}};
    if (to.bins[k].value[0] == 0) to.zero_bins[zero_count++] = std::uint32_t(k);
  }
  to.zero_count = zero_count;
  to.own_terms[0] = lane_of(from.own_terms, lane);
}

}  // namespace pdfast::PDFAST_ISA
