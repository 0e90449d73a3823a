// Each window without the line from its start to its end.
#pragma once

#include <algorithm>

#include "runtime/samples.hpp"

namespace pdfast {

// The line runs through the means of the first and the last tenth. `out` is (rows, length).
template <class T>
void level_rows(const Samples& x, T* out) {
  const std::size_t length = x.length, edge = std::max<std::size_t>(length / 10, 1);
  visit_sample_type(x.type, [&](auto sample) {
    using Sample = decltype(sample);
    for (std::size_t row = 0; row < x.rows; ++row, out += length) {
      if (x.sample_stride == sizeof sample) {  // A constant stride vectorises.
        Samples dense = x;
        dense.sample_stride = sizeof sample;
        for (std::size_t n = 0; n < length; ++n) out[n] = T(sample_at<Sample>(dense, row, n));
      } else {
        for (std::size_t n = 0; n < length; ++n) out[n] = T(sample_at<Sample>(x, row, n));
      }
      double head = 0, tail = 0;
      for (std::size_t n = 0; n < edge; ++n) head += out[n], tail += out[length - edge + n];
      const double slope = (tail - head) / double(edge * std::max<std::size_t>(length - edge, 1));
      const T start = T(head / double(edge) - slope * double(edge - 1) / 2), step = T(slope);
      for (int n = 0; n < int(length); ++n) out[n] = (out[n] - start) - step * T(n);
    }
  });
}

}  // namespace pdfast
