// From samples to scores in one pass. Spectra and kernel values never leave the cache.
#pragma once

#include "spectrum/divergence.hpp"
#include "spectrum/view.hpp"

namespace pdfast::PDFAST_ISA {

// A view's support vectors, laid out for the divergence tiles. The last tile repeats the last one.
template <class T>
struct SupportSet {
  SupportSet() = default;

  explicit SupportSet(const Support& support)
      : view(support.view), sigma(support.sigma), blocks(ceil_div(support.count, kTileRows)) {
    for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = RowSpectra<T>(view.bins);
    const Samples vectors{
        reinterpret_cast<const char*>(support.vectors), SampleType::f64, support.count, view.bins,
        std::ptrdiff_t(view.bins * sizeof(double)),     sizeof(double)};
    LaneSpectra<T> scratch(view.bins);
    load_spectra<T>(vectors, 0, blocks.data(), blocks.size(), scratch);
  }

  double operations() const {
    return 4 * double(blocks.size() * kTileRows + 8) * double(view.bins + 8);
  }

  View view{};
  double sigma = 0;
  Buffer<RowSpectra<T>> blocks;
};

// One thread's working memory: the views of one tile's width of pulses.
template <class T>
class PulseGroup {
 public:
  PulseGroup(const PsdPlan<T>& plan, const SupportSet<T>* sets, size_t count)
      : sets_(sets), viewer_(plan), spectra_(count) {
    size_t most = 0;
    for (size_t i = 0; i < count; ++i) {
      spectra_[i] = LaneSpectra<T>(sets[i].view.bins);
      most = max(most, sets[i].blocks.size());
    }
    exponents_ = Buffer<Tile<T>>(most);
  }

  void load(const Samples& pulses, size_t first) {
    for (size_t v = 0; v < kTileVectors; ++v) {
      total_[v] = viewer_.load(pulses, first + v * kLanes<T>);
      for (size_t i = 0; i < spectra_.size(); ++i) {
        auto* bins = spectra_[i].bins.data();
        viewer_.write(sets_[i].view, [=](size_t bin) -> Vec<T>& { return bins[bin].value[v]; });
      }
    }
  }

  bool has_spectrum(size_t pulse) const { return total_[pulse / kLanes<T>][pulse % kLanes<T>] > 0; }

  // log sum_i alpha_i K_i for each pulse. The largest K_i is taken out, so the sum cannot
  // underflow.
  void log_kernel_sums(size_t view, const double* alpha, size_t count, T* log_sums) {
    Vec<T> largest[kTileVectors], sum[kTileVectors];
    for (size_t v = 0; v < kTileVectors; ++v) largest[v] = splat(T(-kInfinity)), sum[v] = Vec<T>{};
    for_each_tile(view, [&](size_t block, Tile<T> tile) __attribute__((always_inline)) {
      tile.for_each([&](Vec<T> exponent, size_t r, size_t v) {
        largest[v] = max(largest[v], exponent);
        exponents_[block].cells[r * kTileVectors + v] = exponent;
      });
    });
    for (size_t first = 0; first < count; first += kTileRows) {
      const Vec<T>* exponents = exponents_[first / kTileRows].cells;
      Tile<T> tile;
      tile.for_each([&](Vec<T>& cell, size_t r, size_t v) {
        cell = exponents[r * kTileVectors + v] - largest[v];
      });
      tile.exp2();
      tile.for_each([&](Vec<T> kernel, size_t r, size_t v) {
        if (first + r < count) sum[v] += T(alpha[first + r]) * kernel;
      });
    }
    for (size_t v = 0; v < kTileVectors; ++v) {
      store(log_sums + v * kLanes<T>, largest[v] * T(kLog2) + log(sum[v]));
    }
  }

  // Calls use(block, log2 K) for each block of a view's support vectors.
  template <class Use>
  PDFAST_INLINE void for_each_tile(size_t view, Use use) {
    const SupportSet<T>& set = sets_[view];
    const T scale = T(exponent_scale(set.sigma));
    take_logarithms<T>(spectra_[view]);
    for (size_t block = 0; block < set.blocks.size(); ++block) {
      Tile<T> tile = twice_divergence<T>(spectra_[view], set.blocks[block]);
      tile.for_each([&](Vec<T>& cell, size_t, size_t) { cell *= scale; });
      use(block, tile);
    }
  }

 private:
  const SupportSet<T>* sets_;
  Viewer<T> viewer_;
  Buffer<LaneSpectra<T>> spectra_;
  Buffer<Tile<T>> exponents_;
  Vec<T> total_[kTileVectors]{};
};

template <class T>
void one_class_scores(const Samples& pulses, const OneClassModel* models, size_t count,
                      bool least_only, double* scores, const Execution& execution) {
  const PsdPlan<T> plan(pulses.length);
  Buffer<SupportSet<T>> sets(count);
  double operations = kOperationsPerSpectrumSample * double(pulses.length);
  for (size_t i = 0; i < count; ++i) {
    sets[i] = SupportSet<T>(models[i].support);
    operations += sets[i].operations();
  }

  for_each_group(pulses, kTileLanes<T>, operations, execution, [&] {
    return [&, group = PulseGroup<T>(plan, sets.data(), count)](size_t first) mutable {
      group.load(pulses, first);
      const size_t rows = min(kTileLanes<T>, pulses.rows - first);
      for (size_t i = 0; i < count; ++i) {
        const OneClassModel& model = models[i];
        T log_sum[kTileLanes<T>];
        group.log_kernel_sums(i, model.alpha, model.support.count, log_sum);
        const double gain = 1 / model.scale;
        for (size_t row = 0; row < rows; ++row) {
          const double score =
              group.has_spectrum(row) ? (log_sum[row] - model.offset) * gain : kNan;
          double& out = least_only ? scores[first + row] : scores[(first + row) * count + i];
          out = least_only && i > 0 ? min(out, score) : score;
        }
      }
    };
  });
}

template <class T>
void kernel_sums(const Samples& pulses, const Support& support, const double* coefficients,
                 size_t count, double* sums, const Execution& execution) {
  const PsdPlan<T> plan(pulses.length);
  const SupportSet<T> set(support);
  const double operations = kOperationsPerSpectrumSample * double(pulses.length) + set.operations();
  for_each_group(pulses, kTileLanes<T>, operations, execution, [&] {
    return [&, group = PulseGroup<T>(plan, &set, 1),
            kernel = Buffer<Tile<T>>(set.blocks.size())](size_t first) mutable {
      group.load(pulses, first);
      group.for_each_tile(0, [&](size_t block, Tile<T> tile) {
        tile.exp2();
        kernel[block] = tile;
      });
      const size_t rows = min(kTileLanes<T>, pulses.rows - first);
      for (size_t v = 0, row = 0; row < rows; ++v, row += kLanes<T>) {
        for (size_t f = 0; f < count; ++f) {
          Vec<T> sum{};
          for (size_t i = 0; i < support.count; ++i) {
            sum += T(coefficients[f * support.count + i]) *
                   kernel[i / kTileRows].cells[i % kTileRows * kTileVectors + v];
          }
          for (size_t lane = 0; lane < min(kLanes<T>, rows - row); ++lane) {
            sums[(first + row + lane) * count + f] =
                group.has_spectrum(row + lane) ? sum[lane] : kNan;
          }
        }
      }
    };
  });
}

}  // namespace pdfast::PDFAST_ISA
