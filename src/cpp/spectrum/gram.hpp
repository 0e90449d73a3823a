// The matrix of divergences J, or of kernel values exp(-J / sigma), between two sets of spectra.
#pragma once

#include "kernels.hpp"
#include "spectrum/divergence.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

// Copies the cells above the diagonal in rows [top, bottom) and columns [left, right) of a square
// matrix to their places below it, which makes it exactly symmetric.
template <class T>
void mirror(T* matrix, size_t size, size_t top, size_t bottom, size_t left, size_t right) {
  constexpr size_t lanes = kLanes<T>;
  for (size_t column = left; column < right; column += lanes) {
    for (size_t row = top; row < min(bottom, column + lanes); row += lanes) {
      if (row + lanes <= min(bottom, column) && column + lanes <= right) {
        Vec<T> square[lanes];
        PDFAST_UNROLL
        for (size_t i = 0; i < lanes; ++i) square[i] = load(matrix + (row + i) * size + column);
        transpose(square);
        PDFAST_UNROLL
        for (size_t i = 0; i < lanes; ++i) store(matrix + (column + i) * size + row, square[i]);
        continue;
      }
      for (size_t j = column; j < min(column + lanes, right); ++j) {
        for (size_t i = row; i < min(min(row + lanes, bottom), j); ++i)
          matrix[j * size + i] = matrix[i * size + j];
      }
    }
  }
}

// The first strips' mirror images reach every row, so all threads would wait for the system to
// clear the same pages. This shares that wait among them.
template <class T>
void touch_pages(T* matrix, size_t size, double operations, const Execution& execution) {
  in_parallel(execution, ceil_div(size, kGramStripRows), operations, [&](Tasks& tasks) {
    for (size_t strip; next_task(tasks, strip);) {
      const size_t top = strip * kGramStripRows;
      for (size_t row = top; row < min(top + kGramStripRows, size); ++row) matrix[row * size] = 0;
    }
  });
}

template <class T>
Buffer<LaneSpectra<T>> load_columns(const Samples& q, const Execution& execution) {
  Buffer<LaneSpectra<T>> columns(ceil_div(q.rows, kTileLanes<T>));
  in_parallel(execution, columns.size(), 100 * double(q.rows * q.length), [&](Tasks& tasks) {
    for (size_t block; next_task(tasks, block);) {
      columns[block] = LaneSpectra<T>(q.length);
      load_spectra<T>(q, block * kTileLanes<T>, columns[block]);
    }
  });
  return columns;
}

// Writes the tile whose first cell is `corner`, as far as `height` rows and `width` columns.
// A negative `scale` is that of the kernel's exponent.
template <class T>
PDFAST_INLINE void store_tile(Tile<T> tile, T scale, T* corner, size_t stride, size_t height,
                              size_t width) {
  tile.for_each([&](Vec<T>& cell, size_t, size_t) { cell *= scale; });
  if (scale < 0) tile.exp2();
  if (height >= kTileRows && width >= kTileLanes<T>) {
    tile.for_each(
        [&](Vec<T> cell, size_t r, size_t v) { store(corner + r * stride + v * kLanes<T>, cell); });
    return;
  }
  tile.for_each([&](Vec<T> cell, size_t r, size_t v) {
    const size_t column = v * kLanes<T>;
    if (r < height && column < width) store(corner + r * stride + column, cell, width - column);
  });
}

template <class T>
void gram(const Samples& p, const Samples* q, double sigma, T* matrix, const Execution& execution) {
  const bool symmetric = q == nullptr;
  const size_t height = p.rows, width = symmetric ? height : q->rows, bins = p.length;
  const Buffer<LaneSpectra<T>> columns = load_columns<T>(symmetric ? p : *q, execution);
  const T scale = T(sigma > 0 ? exponent_scale(sigma) : 0.5);

  const double operations = 4 * double(height) * double(width) * double(bins + 20);
  if (symmetric) touch_pages(matrix, height, operations, execution);
  in_parallel(execution, ceil_div(height, kGramStripRows), operations, [&](Tasks& tasks) {
    LaneSpectra<T> scratch(bins);
    Buffer<RowSpectra<T>> rows(ceil_div(min(height, kGramStripRows), kTileRows));
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = RowSpectra<T>(bins);

    for (size_t strip; next_task(tasks, strip);) {
      const size_t top = strip * kGramStripRows, bottom = min(top + kGramStripRows, height);
      load_spectra<T>(p, top, rows.data(), ceil_div(bottom - top, kTileRows), scratch);
      for (size_t left = symmetric ? top : 0; left < width && keep_going(tasks);
           left += kTileLanes<T>) {
        const LaneSpectra<T>& lanes = columns[left / kTileLanes<T>];
        for (size_t row = top; row < bottom; row += kTileRows) {
          if (symmetric && row >= left + kTileLanes<T>) break;
          store_tile(twice_divergence<T>(lanes, rows[(row - top) / kTileRows]), scale,
                     matrix + row * width + left, width, bottom - row, width - left);
        }
        if (symmetric) mirror(matrix, width, top, bottom, left, min(left + kTileLanes<T>, width));
      }
      for (size_t i = top; symmetric && i < bottom; ++i) matrix[i * width + i] = sigma > 0 ? 1 : 0;
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
