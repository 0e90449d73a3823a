// Asks for memory before it is needed. The hardware does not foresee rows used side by side.
#pragma once

#include "runtime/samples.hpp"
#include "simd/vector.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
PDFAST_INLINE void prefetch(const T* start, size_t count) {
  const size_t end = min(count, kPrefetchPortionBytes / sizeof(T));
  for (size_t i = 0; i < end; i += kCacheLineBytes / sizeof(T)) __builtin_prefetch(start + i);
}

// The next rows of an array, in portions between the steps of the work: all at once would stall.
class Prefetch {
 public:
  // Rows [first, first + count), as far as the array has them, if they are adjacent.
  Prefetch(const Samples& array, size_t first, size_t count, size_t portions) {
    const bool adjacent = array.sample_stride > 0 &&
                          array.row_stride == array.sample_stride * std::ptrdiff_t(array.length);
    if (!adjacent || first >= array.rows) return;
    start_ = row_start(array, first);
    bytes_ = min(count, array.rows - first) * size_t(array.row_stride);
    portion_ = min(bytes_ / portions, kPrefetchPortionBytes);
  }

  PDFAST_INLINE void advance() {
    const size_t end = min(asked_ + portion_, bytes_);
    for (; asked_ < end; asked_ += kCacheLineBytes) __builtin_prefetch(start_ + asked_);
  }

 private:
  const char* start_ = nullptr;
  size_t bytes_ = 0, portion_ = 0, asked_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
