// The peak of each window: the first sample farthest from the window's mean.
#pragma once

#include "simd/buffer.hpp"
#include "simd/lanes.hpp"
#include "spectrum/batch.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
void peaks(const Samples& pulses, std::int64_t* index, double* mean, const Execution& execution) {
  const size_t length = pulses.length;
  for_each_group(pulses, kLanes<T>, 15 * double(length), execution, [&] {
    return [&, window = Buffer<Vec<T>>(length)](size_t first) mutable {
      Vec<T>* x = window.data();
      load_lanes<T>(pulses, first, [=](size_t n, Vec<T> v) { x[n] = v; });
      Vec<T> sum{}, height{}, peak{}, position{};
      for (size_t n = 0; n < length; ++n) sum += x[n];
      const Vec<T> centre = sum / T(length);
      for (size_t n = 0; n < length; ++n, position += 1) {
        const Vec<T> distance = abs(x[n] - centre);
        peak = distance > height ? position : peak;
        height = max(distance, height);
      }
      for (size_t lane = 0; lane < min(kLanes<T>, pulses.rows - first); ++lane) {
        index[first + lane] = std::int64_t(peak[lane]);
        mean[first + lane] = centre[lane];
      }
    };
  });
}

}  // namespace pdfast::PDFAST_ISA
