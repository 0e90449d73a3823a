// A record extended by reflection, x[-1 - n] = x[n], has period 2L and is a sum of cosines:
//   x[n] = mean + rms sum_k a[k] cos(w[k] (n + 1/2)),  w[k] = pi k / L,  0 < k < L.
// Its analytic wavelet transform is W[n] = rms sum_k a[k] g(s w[k]) exp(i w[k] (n + 1/2)),
// where g(u) = exp(-(u - 6)^2 / 2).
#pragma once

#include "fft/chirp.hpp"
#include "runtime/samples.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

constexpr double kMorletCentre = 6;

// The number of bins k that the wavelet of this scale reaches.
template <class T>
size_t morlet_bins(double scale, size_t length) {
  const double bins = WaveletAccuracy<T>::bandwidth / scale * double(length) / kPi;
  return min(size_t(bins) + 1, length);
}

// Calls use(v, g(s w[k])) for each vector v of `bins` bins from `first` on; g is 0 after those.
// Four series advance in step, because one alone would wait on the multiplier's latency.
template <class T, class Use>
PDFAST_INLINE void for_each_morlet(double scale, size_t length, size_t bins, Use use, T first = 0) {
  constexpr size_t step = 4;
  const T bin_width = T(scale * kPi / double(length));
  Vec<T> k = lane_numbers<T>() + first;
  size_t v = 0;
  for (; (v + step) * kLanes<T> <= bins; v += step) {
    Vec<T> g[step];
    PDFAST_UNROLL
    for (size_t i = 0; i < step; ++i, k += T(kLanes<T>)) {
      const Vec<T> offset = k * bin_width - T(kMorletCentre);
      g[i] = offset * offset * T(-0.5 / kLog2);
    }
    exp2_each<step>(g);
    PDFAST_UNROLL
    for (size_t i = 0; i < step; ++i) use(v + i, g[i]);
  }
  for (; v * kLanes<T> < bins; ++v, k += T(kLanes<T>)) {
    const Vec<T> offset = k * bin_width - T(kMorletCentre);
    use(v, first_lanes(exp(offset * offset * T(-0.5)), bins - v * kLanes<T>));
  }
}

// Leaves sum_k b[k] exp(i w[k] (n + 1/2)) in `values`, where term(v) gives a vector of the b[k].
template <class T, class Term>
void synthesise(const Chirp<T>& chirp, const ChirpConvolution<T>& convolution, size_t bins,
                Term term, ComplexVec<T>* values, ComplexVec<T>* work) {
  const size_t vectors = ceil_div(bins, kLanes<T>);
  for (size_t v = 0; v < vectors; ++v) values[v] = scaled(chirp.shifted[v], term(v));
  convolution(values, vectors, work);
  for (size_t v = 0; v < chirp.plain.size(); ++v) values[v] = conj(values[v]) * chirp.plain[v];
}

// What every record of one length shares.
template <class T>
struct CosinePlan {
  explicit CosinePlan(size_t length) : chirp(length), convolution(chirp, length) {}

  Chirp<T> chirp;
  ChirpConvolution<T> convolution;
};

template <class T>
class CosineSeries {
 public:
  explicit CosineSeries(const CosinePlan<T>& plan)
      : plan_(plan),
        samples_(plan.chirp.plain.size() * kLanes<T>),
        terms_(plan.chirp.plain.size()) {}

  // `data` and `work` each hold plan.convolution.work_vectors() elements.
  void analyse(const Samples& records, size_t row, ComplexVec<T>* data, ComplexVec<T>* work) {
    standardise(records, row);
    const Chirp<T>& chirp = plan_.chirp;
    for (size_t v = 0; v < terms_.size(); ++v) {
      Vec<T> x{};
      for (size_t lane = 0; lane < kLanes<T>; ++lane) x[lane] = T(samples_[v * kLanes<T> + lane]);
      data[v] = scaled(chirp.plain[v], x);
    }
    plan_.convolution(data, terms_.size(), work);
    for (size_t v = 0; v < terms_.size(); ++v) {
      terms_[v] = (conj(data[v]) * chirp.shifted[v]).re * (2 / T(chirp.length));
    }
    terms_[0][0] = 0;
  }

  // 0 for a flat record, and NaN for one that is not finite.
  double rms() const { return rms_; }
  const Vec<T>& operator[](size_t vector) const { return terms_[vector]; }

 private:
  // In float64, so that neither an offset nor the record's unit costs any precision.
  void standardise(const Samples& records, size_t row) {
    const size_t length = records.length;
    double* x = samples_.data();
    visit_sample_type(records.type, [&](auto sample) {
      for (size_t n = 0; n < length; ++n)
        x[n] = double(sample_at<decltype(sample)>(records, row, n));
    });
    // Relative to the first sample, a flat record is exactly zero, as is the padding.
    const double first = x[0];
    for (size_t n = 0; n < length; ++n) x[n] -= first;
    for (size_t n = length; n < samples_.size(); ++n) x[n] = 0;

    constexpr size_t lanes = kLanes<double>;
    Vec<double> sums{}, peaks{}, squares{};
    for (size_t n = 0; n < samples_.size(); n += lanes) {
      sums += load(x + n) * (1 / double(length));
      peaks = max(peaks, abs(load(x + n)));
    }
    const double mean = sum_lanes(sums);
    const double unit = max(sum_lanes(peaks / double(lanes)), Format<double>::smallest_normal);
    for (size_t n = 0; n < length; ++n) x[n] = (x[n] - mean) * (1 / unit);
    for (size_t n = 0; n < samples_.size(); n += lanes) squares += load(x + n) * load(x + n);
    const double deviation = __builtin_sqrt(sum_lanes(squares) / double(length));
    const double gain = deviation > 0 ? 1 / deviation : 0;
    for (size_t n = 0; n < length; ++n) x[n] *= gain;
    rms_ = deviation * unit;
  }

  const CosinePlan<T>& plan_;
  Buffer<double> samples_;
  Buffer<Vec<T>> terms_;
  double rms_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
