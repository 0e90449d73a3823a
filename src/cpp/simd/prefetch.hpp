// Asks for memory before it is needed. The hardware does not foresee rows used side by side.
#pragma once

#include "runtime/samples.hpp"
#include "simd/vector.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

// A line at each step of the work, since many at once would stall.
class Prefetch {
 public:
  Prefetch() = default;
  Prefetch(const void* start, size_t bytes)
      : next_(std::uintptr_t(start)), end_(next_ + min(bytes, kMostPrefetchBytes)) {}

  // Rows [first, first + count), as far as the array has them, if they are adjacent.
  static Prefetch rows(const Samples& array, size_t first, size_t count) {
    const bool adjacent = array.sample_stride > 0 &&
                          array.row_stride == array.sample_stride * std::ptrdiff_t(array.length);
    if (!adjacent || first >= array.rows) return {};
    return {row_start(array, first), min(count, array.rows - first) * size_t(array.row_stride)};
  }

  PDFAST_INLINE void advance() {
    if (next_ < end_) __builtin_prefetch(reinterpret_cast<const void*>(next_));
    next_ += kCacheLineBytes;
  }

 private:
  std::uintptr_t next_ = 0, end_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
