// The kernel K_i = exp(-J_i / sigma) between a tile's width of pulses and each support vector i.
#pragma once

#include "spectrum/support.hpp"

namespace pdfast::PDFAST_ISA {

// One thread's working memory. A pulse's results do not depend on its lane or on its neighbours.
template <class T>
class KernelValues {
 public:
  KernelValues(size_t most_vectors, size_t most_bins)
      : tiles_(ceil_div(most_vectors, kTileRows)), pulse_(most_bins) {
    for (size_t block = 0; block < tiles_.size(); ++block) tiles_[block] = Tile<T>{};
  }

  // For the first `count` pulses, log sum_i alpha_i K_i. The largest K_i is taken out, so the sum
  // cannot underflow. It is never inlined, so that every caller gets the same rounding.
  __attribute__((noinline)) void log_sums(const SupportSet<T>& set, LaneSpectra<T>& pulses,
                                          size_t count, T* log_sums) {
    find_divergences(set, pulses, count);
    const T scale = T(exponent_scale(set.sigma));
    Vec<T> nearest[kTileVectors], sum[kTileVectors];
    for (size_t v = 0; v < kTileVectors; ++v) nearest[v] = splat(T(kInfinity)), sum[v] = Vec<T>{};
    for (size_t block = 0; block < set.rows.size(); ++block) {
      tiles_[block].for_each(
          [&](Vec<T> cell, size_t, size_t v) { nearest[v] = min(nearest[v], cell); });
    }
    const T* alpha = set.weights.data();
    for (size_t first = 0, vectors = set.count; first < vectors; first += kTileRows) {
      const Vec<T>* divergences = tiles_[first / kTileRows].cells;
      Tile<T> tile;
      tile.for_each([&](Vec<T>& cell, size_t r, size_t v) {
        cell = (divergences[r * kTileVectors + v] - nearest[v]) * scale;
      });
      tile.exp2();
      tile.for_each([&](Vec<T> kernel, size_t r, size_t v) {
        if (first + r < vectors) sum[v] += alpha[first + r] * kernel;
      });
    }
    for (size_t v = 0; v < kTileVectors; ++v) {
      store(log_sums + v * kLanes<T>, nearest[v] * T(-0.5 / set.sigma) + log(sum[v]));
    }
  }

  // For the first `count` pulses, calls use(f, sums) with sum_i weights[f][i] K_i for each f.
  template <class Use>
  void weighted_sums(const SupportSet<T>& set, LaneSpectra<T>& pulses, size_t count, Use use) {
    find_divergences(set, pulses, count);
    const T scale = T(exponent_scale(set.sigma));
    for (size_t block = 0; block < set.rows.size(); ++block) {
      Tile<T> tile = tiles_[block];
      tile.for_each([&](Vec<T>& cell, size_t, size_t) { cell *= scale; });
      tile.exp2();
      tiles_[block] = tile;
    }
    for (size_t f = 0; f * set.count < set.weights.size(); ++f) {
      const T* weights = set.weights.data() + f * set.count;
      Vec<T> sum[kTileVectors]{};
      for (size_t i = 0; i < set.count; ++i) {
        PDFAST_UNROLL
        for (size_t v = 0; v < kTileVectors; ++v) sum[v] += weights[i] * cell(i, v);
      }
      T sums[kTileLanes<T>];
      for (size_t v = 0; v < kTileVectors; ++v) store(sums + v * kLanes<T>, sum[v]);
      use(f, sums);
    }
  }

 private:
  Vec<T>& cell(size_t i, size_t v) {
    return tiles_[i / kTileRows].cells[i % kTileRows * kTileVectors + v];
  }

  // Leaves 2 J in the tiles.
  void find_divergences(const SupportSet<T>& set, LaneSpectra<T>& pulses, size_t count) {
    take_logarithms<T>(pulses);
    if (count * kSinglePulseLanes <= kTileLanes<T>) {
      for (size_t lane = 0; lane < count; ++lane) find_one_pulse(set, pulses, lane);
      return;
    }
    for (size_t block = 0; block < set.rows.size(); ++block) {
      store_twice_divergence<T>(pulses, set.rows[block], tiles_[block]);
    }
  }

  // The same for one lane, with the support vectors along the lanes so that none is idle.
  void find_one_pulse(const SupportSet<T>& set, const LaneSpectra<T>& pulses, size_t lane) {
    copy_lane<T>(pulses, lane, pulse_);
    const size_t padded = set.rows.size() * kTileRows;
    for (size_t first = 0; first < padded; first += kTileLanes<T>) {
      // Where a block of rows is wider than one of lanes, the last of those pads it.
      const size_t block = min(first / kTileLanes<T>, set.lanes.size() - 1);
      T divergences[kTileLanes<T>];
      twice_divergence<T, Along::second>(set.lanes[block], pulse_)
          .for_each([&](Vec<T> sum, size_t, size_t v) { store(divergences + v * kLanes<T>, sum); });
      for (size_t i = first; i < min(first + kTileLanes<T>, padded); ++i) {
        reinterpret_cast<T*>(&cell(i, 0))[lane] = divergences[i - first];
      }
    }
  }

  Buffer<Tile<T>> tiles_;
  SpectraBlock<T, 1> pulse_;
};

}  // namespace pdfast::PDFAST_ISA
