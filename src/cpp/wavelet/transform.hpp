// The Morlet transform and the cross wavelet transform, at every sample.
#pragma once

#include "wavelet/transform_plan.hpp"

namespace pdfast::PDFAST_ISA {

// A row as the sum of its series. That takes two FFTs, but serves for any scale and length.
template <class T>
void sum_row(const CosinePlan<T>& plan, const CosineSeries<T>& series, size_t row, double scale,
             const RowOutput<T> output, ComplexVec<T>* values, ComplexVec<T>* work) {
  const size_t length = plan.chirp.length;
  const size_t bins = morlet_bins<T>(scale, length);
  for_each_morlet<T>(scale, length, bins,
                     [&](size_t v, Vec<T> wavelet) { work[v].re = series[v] * wavelet; });
  synthesise(
      plan.chirp, plan.convolution, bins, [&](size_t v) { return work[v].re; }, values, work);
  for (size_t v = 0, n = 0; n < length; ++v, n += kLanes<T>) {
    output.put(row, n, scaled(values[v], T(series.rms())));
  }
}

// Most rows take one of two shorter ways, each exact to within rounding.
template <class T>
void wavelet_transform(const Samples& x, const Samples* y, const Scales& scales, T* coefficients,
                       const Execution& execution) {
  const BorrowedPlan<T> borrowed(x.length, scales);
  const TransformPlan<T>& plan = *borrowed;
  const size_t length = x.length, vectors = plan.cosines.convolution.work_vectors();
  const size_t records = y ? 2 : 1;
  CosineSeries<T> series[2]{CosineSeries<T>(plan.cosines), CosineSeries<T>(plan.cosines)};
  PaddedSpectrum<T> spectra[2];
  for (size_t i = 0; i < records; ++i) {
    Buffer<ComplexVec<T>> data(vectors), work(vectors);
    series[i].analyse(i ? *y : x, 0, data.data(), work.data());
    if (plan.padded_rows > 0) {
      spectra[i] = {plan.cosines, series[i], plan.padded_fft, data.data(), work.data()};
    }
  }

  const double operations = 25.0 * double(sizeof(T) * scales.count * length * records);
  in_parallel(execution, plan.task_count, operations, [&](Tasks& tasks) {
    Buffer<ComplexVec<T>> data(vectors), work(vectors);
    for (size_t index; next_task(tasks, index);) {
      const auto [row, last, grid] = plan.tasks[index];
      const double scale = scales.values[row];
      for (size_t i = 0; i < records; ++i) {
        const RowOutput<T> output{coefficients, length, i > 0};
        if (grid) {
          grid->write_rows(series[i], scales.values, row, last - row, output);
        } else if (row < plan.padded_rows && PaddedSpectrum<T>::suits(scale)) {
          spectra[i].write_row(row, scale, output, data.data(), work.data());
        } else {
          sum_row(plan.cosines, series[i], row, scale, output, data.data(), work.data());
        }
      }
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
