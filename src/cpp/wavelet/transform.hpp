// The Morlet transform and the cross wavelet transform, at every sample.
#pragma once

#include "kernels.hpp"
#include "wavelet/cosine_series.hpp"

namespace pdfast::PDFAST_ISA {

// Leaves one row of the transform in `row`, but for its factor c[n] of modulus 1.
template <class T>
void unchirped_row(const CosineSeries<T>& series, double scale, const Chirp<T>& chirp,
                   const ChirpConvolution<T>& convolution, ComplexVec<T>* row,
                   ComplexVec<T>* work) {
  const size_t bins = morlet_bins<T>(scale, chirp.length), vectors = ceil_div(bins, kLanes<T>);
  for (size_t v = 0; v < vectors; ++v) {
    row[v] = scaled(chirp.shifted[v], series[v] * morlet<T>(scale, chirp.length, v, bins));
  }
  convolution(row, vectors, work);
  for (size_t v = 0; v < chirp.plain.size(); ++v) row[v] = scaled(conj(row[v]), T(series.rms()));
}

// Stores at most `count` values as (re, im) pairs.
template <class T>
PDFAST_INLINE void store_complex(T* to, ComplexVec<T> z, size_t count) {
  constexpr size_t lanes = kLanes<T>;
  store(to, shuffle<Interleave<0, lanes>>(z.re, z.im), 2 * count);
  if (2 * count > lanes)
    store(to + lanes, shuffle<Interleave<1, lanes>>(z.re, z.im), 2 * count - lanes);
}

template <class T>
void wavelet_transform(const Samples& x, const Samples* y, const Scales& scales, T* coefficients,
                       const Execution& execution) {
  const size_t length = x.length;
  const CosinePlan<T> plan(length);
  // Coarse scales have few bins, and so a shorter convolution.
  const ChirpConvolution<T> narrow(plan.chirp, ceil_div(length, 6));
  const size_t work_vectors = plan.convolution.work_vectors();

  const double operations = 600.0 * double(scales.count * length) * (y ? 2 : 1);
  in_parallel(execution, scales.count, operations, [&](Tasks& tasks) {
    Buffer<ComplexVec<T>> wx(work_vectors), wy(y ? work_vectors : 0), work(work_vectors);
    CosineSeries<T> x_series(plan), y_series(plan);
    x_series.analyse(x, 0, wx.data(), work.data());
    if (y) y_series.analyse(*y, 0, wy.data(), work.data());

    for (size_t row; next_task(tasks, row);) {
      const double scale = scales.values[row];
      const auto& convolution =
          morlet_bins<T>(scale, length) <= narrow.inputs() ? narrow : plan.convolution;
      unchirped_row(x_series, scale, plan.chirp, convolution, wx.data(), work.data());
      if (y) unchirped_row(y_series, scale, plan.chirp, convolution, wy.data(), work.data());
      for (size_t v = 0, n = 0; n < length; ++v, n += kLanes<T>) {
        const ComplexVec<T> value = wx[v] * (y ? conj(wy[v]) : plan.chirp.plain[v]);
        store_complex(coefficients + 2 * (row * length + n), value, length - n);
      }
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
