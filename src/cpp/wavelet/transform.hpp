// The Morlet transform and the cross wavelet transform, at every sample.
#pragma once

#include "kernels.hpp"
#include "wavelet/coarse_rows.hpp"
#include "wavelet/fine_rows.hpp"

namespace pdfast::PDFAST_ISA {

// One record, or the two of a cross transform.
template <class T>
struct Records {
  Records(const Samples& x, const Samples* y)
      : count(y ? 2 : 1), plan(x.length), series{CosineSeries<T>(plan), CosineSeries<T>(plan)} {
    Buffer<ComplexVec<T>> data(plan.convolution.work_vectors()), work(data.size());
    series[0].analyse(x, 0, data.data(), work.data());
    if (y) series[1].analyse(*y, 0, data.data(), work.data());
  }

  size_t count;
  CosinePlan<T> plan;
  CosineSeries<T> series[2];
};

// Each row as the sum of its series, which takes two FFTs.
template <class T>
void sum_rows(const Records<T>& records, const Scales& scales, T* coefficients,
              const Execution& execution) {
  const CosinePlan<T>& plan = records.plan;
  const size_t length = plan.chirp.length;
  // Coarse scales have few bins, and so a shorter convolution.
  const ChirpConvolution<T> narrow(plan.chirp, ceil_div(length, 6));
  const double operations = 600.0 * double(scales.count * length * records.count);
  in_parallel(execution, scales.count, operations, [&](Tasks& tasks) {
    Buffer<ComplexVec<T>> values(plan.convolution.work_vectors()), work(values.size());
    for (size_t row; next_task(tasks, row);) {
      const double scale = scales.values[row];
      const size_t bins = morlet_bins<T>(scale, length);
      for (size_t i = 0; i < records.count; ++i) {
        const CosineSeries<T>& series = records.series[i];
        const auto term = [&](size_t v) { return series[v] * morlet<T>(scale, length, v, bins); };
        synthesise(plan.chirp, bins <= narrow.inputs() ? narrow : plan.convolution, bins, term,
                   values.data(), work.data());
        const RowOutput<T> output{coefficients, length, i > 0};
        for (size_t v = 0, n = 0; n < length; ++v, n += kLanes<T>) {
          output.put(row, n, scaled(values[v], T(series.rms())));
        }
      }
    }
  });
}

// Rows [first, last), which share a grid. There are no points for a fine row, which stands alone.
struct RowTask {
  size_t first, last, points;
};

// Fills `tasks`, which has room for one a row, and gives their number.
inline size_t share_out_rows(const Scales& scales, size_t length, RowTask* tasks) {
  const size_t most_rows = ceil_div(kCellsPerWaveletTask, length);
  size_t count = 0;
  for (size_t row = 0; row < scales.count; ++row) {
    const double scale = scales.values[row];
    const bool coarse = InterpolationGrid::suits(scale, length);
    const size_t points = coarse ? InterpolationGrid::points_for(scale, length) : 0;
    if (coarse && count > 0 && tasks[count - 1].points == points &&
        row - tasks[count - 1].first < round_up(most_rows, 2 * InterpolationGrid::kRows)) {
      tasks[count - 1].last = row + 1;
    } else {
      tasks[count++] = {row, row + 1, points};
    }
  }
  return count;
}

// float32 allows for two shorter ways, each exact to within its rounding.
inline void write_float_rows(const Records<float>& records, const Scales& scales,
                             float* coefficients, const Execution& execution) {
  const size_t length = records.plan.chirp.length;
  Buffer<RowTask> row_tasks(scales.count);
  const size_t task_count = share_out_rows(scales, length, row_tasks.data());
  size_t fine_rows = 0;
  while (fine_rows < task_count && row_tasks[fine_rows].points == 0) ++fine_rows;

  SignalFft<float> fft;
  PaddedSpectrum<float> spectra[2];
  if (fine_rows > 0) {
    const size_t size = PaddedSpectrum<float>::size_for(length, scales.values[fine_rows - 1]);
    // A short record's margins would be longer than the record, and save nothing.
    if (size > records.plan.convolution.work_vectors() * kLanes<float>) {
      return sum_rows(records, scales, coefficients, execution);
    }
    fft = SignalFft<float>(size);
    Buffer<ComplexVec<float>> data(max(fft.vectors(), records.plan.convolution.work_vectors()));
    Buffer<ComplexVec<float>> work(data.size());
    for (size_t i = 0; i < records.count; ++i) {
      spectra[i] = {records.plan, records.series[i], fft, data.data(), work.data()};
    }
  }

  const double operations = 100.0 * double(scales.count * length * records.count);
  in_parallel(execution, task_count, operations, [&](Tasks& tasks) {
    Buffer<ComplexVec<float>> data(fft.vectors()), work(fft.vectors());
    for (size_t index; next_task(tasks, index);) {
      const auto [first, last, points] = row_tasks[index];
      if (points == 0) {
        for (size_t i = 0; i < records.count; ++i) {
          spectra[i].write_row(first, scales.values[first], {coefficients, length, i > 0},
                               data.data(), work.data());
        }
      } else {
        const InterpolationGrid grid(points, length);
        for (size_t i = 0; i < records.count; ++i) {
          grid.write_rows(records.series[i], scales.values, first, last - first,
                          {coefficients, length, i > 0});
        }
      }
    }
  });
}

template <class T>
void wavelet_transform(const Samples& x, const Samples* y, const Scales& scales, T* coefficients,
                       const Execution& execution) {
  const Records<T> records(x, y);
  if constexpr (std::is_same_v<T, float>) {
    write_float_rows(records, scales, coefficients, execution);
  } else {
    sum_rows(records, scales, coefficients, execution);
  }
}

}  // namespace pdfast::PDFAST_ISA
