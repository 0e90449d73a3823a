// Moves rows of an array into lanes, one row a lane, and back.
#pragma once

#include "runtime/samples.hpp"
#include "simd/shuffle.hpp"

namespace pdfast::PDFAST_ISA {

// Calls put(i, v) for each column i, where v holds that column of the rows from `first` on.
// Lanes past the last row repeat it.
template <class T, class Put>
void load_lanes(const Samples& array, size_t first, Put put) {
  constexpr size_t lanes = kLanes<T>;
  const Samples from = array;
  visit_sample_type(from.type, [&](auto sample) {
    using Sample = decltype(sample);
    // Wider samples than T are rare, and would need vectors that the instruction set lacks.
    if constexpr (sizeof(Sample) <= sizeof(T)) {
      if (from.sample_stride == sizeof(Sample) && from.length >= lanes) {
        const char* row[lanes];
        for (size_t lane = 0; lane < lanes; ++lane) {
          row[lane] = row_start(from, min(first + lane, from.rows - 1));
        }
        for (size_t next = 0; next < from.length; next += lanes) {
          const size_t column = min(next, from.length - lanes);  // The last square overlaps.
          Vec<T> square[lanes];
          PDFAST_UNROLL
          for (size_t lane = 0; lane < lanes; ++lane) {
            square[lane] = load_as<T, Sample>(row[lane] + column * sizeof(Sample));
          }
          transpose(square);
          PDFAST_UNROLL
          for (size_t i = 0; i < lanes; ++i) put(column + i, square[i]);
        }
        return;
      }
    }
    for (size_t column = 0; column < from.length; ++column) {
      Vec<T> v{};
      for (size_t lane = 0; lane < lanes; ++lane) {
        v[lane] = T(sample_at<Sample>(from, min(first + lane, from.rows - 1), column));
      }
      put(column, v);
    }
  });
}

// Writes lane r of get(i) to to[r * length + i], for the first `rows` lanes.
template <class T, class Get>
void store_lanes(T* to, size_t rows, size_t length, Get get) {
  constexpr size_t lanes = kLanes<T>;
  if (rows >= lanes && length >= lanes) {
    for (size_t next = 0; next < length; next += lanes) {
      const size_t column = min(next, length - lanes);
      Vec<T> square[lanes];
      PDFAST_UNROLL
      for (size_t i = 0; i < lanes; ++i) square[i] = get(column + i);
      transpose(square);
      PDFAST_UNROLL
      for (size_t lane = 0; lane < lanes; ++lane) store(to + lane * length + column, square[lane]);
    }
    return;
  }
  for (size_t column = 0; column < length; ++column) {
    const Vec<T> v = get(column);
    for (size_t lane = 0; lane < min(rows, lanes); ++lane) to[lane * length + column] = v[lane];
  }
}

}  // namespace pdfast::PDFAST_ISA
