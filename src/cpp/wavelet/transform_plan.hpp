// What the transforms of all records of one length share, on one grid of scales.
#pragma once

#include "kernels.hpp"
#include "wavelet/coarse_rows.hpp"
#include "wavelet/fine_rows.hpp"

namespace pdfast::PDFAST_ISA {

// Rows [first, last), which share a grid. A fine row has none, and stands alone.
template <class T>
struct RowTask {
  size_t first, last;
  const InterpolationGrid<T>* grid;
};

template <class T>
struct TransformPlan {
  TransformPlan(size_t length, const Scales& rows)
      : cosines(length), scales(rows.count), tasks(rows.count), grids(rows.count) {
    __builtin_memcpy(scales.data(), rows.values, rows.count * sizeof(double));
    share_out_rows(length);
    // A short record's margins can be longer than the record, and then save nothing.
    size_t size = 0;
    for (; padded_rows < task_count && !tasks[padded_rows].grid; ++padded_rows) {
      const size_t needed = PaddedSpectrum<T>::size_for(length, scales[padded_rows]);
      if (needed > cosines.convolution.work_vectors() * kLanes<T>) break;
      size = needed;
    }
    if (size > 0) padded_fft = SignalFft<T>(size);
  }

  bool is_for(size_t length, const Scales& rows) const {
    return length == cosines.chirp.length && rows.count == scales.size() &&
           __builtin_memcmp(scales.data(), rows.values, rows.count * sizeof(double)) == 0;
  }

  CosinePlan<T> cosines;
  Buffer<double> scales;
  Buffer<RowTask<T>> tasks;
  Buffer<InterpolationGrid<T>> grids;
  size_t task_count = 0, padded_rows = 0;
  SignalFft<T> padded_fft;

 private:
  void share_out_rows(size_t length) {
    constexpr size_t fewest_rows = WaveletAccuracy<T>::grid_ratio * InterpolationGrid<T>::kRows;
    const size_t most_rows = round_up(ceil_div(kCellsPerWaveletTask, length), fewest_rows);
    InterpolationGrid<T>* grid = nullptr;
    for (size_t row = 0, last_points = 0; row < scales.size(); ++row) {
      const size_t points = InterpolationGrid<T>::points_for(scales[row], length);
      if (points != last_points) {
        *(grid = &grids[row]) = InterpolationGrid<T>(last_points = points, length);
      } else if (points > 0 && row - tasks[task_count - 1].first < most_rows) {
        tasks[task_count - 1].last = row + 1;
        continue;
      }
      tasks[task_count++] = {row, row + 1, grid};
    }
  }
};

// Records mostly come many of one length, so the last plan for a short one is kept. A call takes
// it out while it works, and so no two threads share it.
template <class T>
class BorrowedPlan {
 public:
  BorrowedPlan(size_t length, const Scales& scales) : plan_(exchange(nullptr)) {
    if (plan_ && plan_->is_for(length, scales)) return;
    delete plan_;
    plan_ = new TransformPlan<T>(length, scales);
  }
  BorrowedPlan(const BorrowedPlan&) = delete;
  ~BorrowedPlan() {
    const bool is_short = plan_->cosines.chirp.length <= kLongestKeptTransform;
    delete (is_short ? exchange(plan_) : plan_);
  }

  const TransformPlan<T>& operator*() const { return *plan_; }

 private:
  static TransformPlan<T>* exchange(TransformPlan<T>* plan) {
    static TransformPlan<T>* kept = nullptr;
    return __atomic_exchange_n(&kept, plan, __ATOMIC_ACQ_REL);
  }

  TransformPlan<T>* plan_;
};

}  // namespace pdfast::PDFAST_ISA
