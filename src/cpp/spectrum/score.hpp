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

  size_t padded_count() const { return blocks.size() * kTileRows; }
  double operations() const { return 4 * double(padded_count() + 8) * double(view.bins + 8); }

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
      most = max(most, sets[i].padded_count());
    }
    exponents_ = Buffer<Vec<T>>(most * kTileVectors);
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

  // -J / sigma against each support vector of a view, at [support vector * kTileVectors + vector].
  const Vec<T>* exponents(size_t view) {
    const SupportSet<T>& set = sets_[view];
    const T scale = T(-0.5 / set.sigma);
    take_logarithms<T>(spectra_[view]);
    for (size_t block = 0; block < set.blocks.size(); ++block) {
      Vec<T>* out = exponents_.data() + block * kTileRows * kTileVectors;
      twice_divergence<T>(spectra_[view], set.blocks[block])
          .for_each(
              [&](Vec<T> twice, size_t r, size_t v) { out[r * kTileVectors + v] = twice * scale; });
    }
    return exponents_.data();
  }

 private:
  const SupportSet<T>* sets_;
  Viewer<T> viewer_;
  Buffer<LaneSpectra<T>> spectra_;
  Buffer<Vec<T>> exponents_;
  Vec<T> total_[kTileVectors]{};
};

// log sum_i alpha_i exp(e_i), with the largest e_i taken out so that the sum cannot underflow.
template <class T>
PDFAST_INLINE Vec<T> log_sum_exp(const Vec<T>* exponents, const double* alpha, size_t count) {
  Vec<T> largest = exponents[0], sum{};
  for (size_t i = 1; i < count; ++i) largest = max(largest, exponents[i * kTileVectors]);
  for (size_t i = 0; i < count; ++i)
    sum += T(alpha[i]) * exp(exponents[i * kTileVectors] - largest);
  return largest + log(sum);
}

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
        const Vec<T>* exponents = group.exponents(i);
        T log_sum[kTileLanes<T>];
        for (size_t v = 0; v < kTileVectors; ++v) {
          store(log_sum + v * kLanes<T>,
                log_sum_exp<T>(exponents + v, model.alpha, model.support.count));
        }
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
            kernel = Buffer<Vec<T>>(support.count)](size_t first) mutable {
      group.load(pulses, first);
      const Vec<T>* exponents = group.exponents(0);
      const size_t rows = min(kTileLanes<T>, pulses.rows - first);
      for (size_t v = 0, row = 0; row < rows; ++v, row += kLanes<T>) {
        for (size_t i = 0; i < kernel.size(); ++i) kernel[i] = exp(exponents[i * kTileVectors + v]);
        for (size_t f = 0; f < count; ++f) {
          Vec<T> sum{};
          for (size_t i = 0; i < kernel.size(); ++i)
            sum += T(coefficients[f * kernel.size() + i]) * kernel[i];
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
