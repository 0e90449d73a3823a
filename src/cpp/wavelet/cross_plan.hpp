// What every pair of one length shares: the grids, and which rows each box in scale reads.
#pragma once

#include "wavelet/grid_filter.hpp"
#include "wavelet/row_grid.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
struct CrossPlan {
  CrossPlan(const CoherenceRows& rows, size_t length)
      : rows(rows),
        length(length),
        box_reach(size_t(
            min(__builtin_ceil(max(rows.box_rows - 1, 0.0) / 2), double(rows.scales.count - 1)))),
        cosines(length),
        grids(rows.scales, first_read(rows.first), last_read(rows.last), length) {}

  // Smoothing rows [first, last) in scale reads rows [first_read(first), last_read(last)).
  size_t first_read(size_t first) const { return first - min(first, box_reach); }
  size_t last_read(size_t last) const { return min(last + box_reach, rows.scales.count); }

  // The share of the box that a row overlaps, `distance` rows from its centre.
  T box_weight(size_t distance) const {
    if (box_reach == 0) return 1;
    return T(min(rows.box_rows / 2 + 0.5 - double(distance), 1.0) / rows.box_rows);
  }

  const SignalFft<T>& fft(size_t row) const { return grids.fft(rows.scales.values[row]); }
  Segments<T> segments(size_t row) const { return {length, fft(row).size()}; }
  FilterShape<T> filter(size_t row) const { return {segments(row), rows.scales.values[row]}; }

  // The largest that one of a filter's sizes is in any row.
  size_t most(size_t FilterShape<T>::* size) const {
    size_t most = 0;
    for (size_t row = first_read(rows.first); row < last_read(rows.last); ++row) {
      most = max(most, filter(row).*size);
    }
    return most;
  }

  size_t level(size_t row) const { return grids.level(rows.scales.values[row]); }

  // The most levels of grid that one box spans.
  size_t box_levels() const {
    size_t most = 0;
    for (size_t row = rows.first; row < rows.last; ++row) {
      most = max(most, level(first_read(row)) - level(last_read(row + 1) - 1) + 1);
    }
    return most;
  }

  CoherenceRows rows;
  size_t length, box_reach;
  CosinePlan<T> cosines;
  RowGrids<T> grids;
};

}  // namespace pdfast::PDFAST_ISA
