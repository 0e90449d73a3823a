// One vector's width of pulses, one a lane, in a standard form.
#pragma once

#include "simd/buffer.hpp"
#include "simd/lanes.hpp"
#include "simd/math.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
class PulseLanes {
 public:
  // Without its mean and divided by its range, so that no unit or offset can cost precision.
  // A flat pulse is all zeros, and one that is not finite all NaN.
  struct Standard {
    PDFAST_INLINE Vec<T> operator[](size_t n) const { return (samples[n] - mean) * gain; }

    const Vec<T>* samples;
    size_t length;
    Vec<T> mean, gain;
  };

  explicit PulseLanes(size_t length) : samples_(length) {}

  // Valid until the next call.
  Standard load(const Samples& pulses, size_t first) {
    Vec<T>* x = samples_.data();
    load_lanes<T>(pulses, first, [=](size_t n, Vec<T> v) { x[n] = v; });
    return standard(x, samples_.size());
  }

  // The samples may be in any order.
  static PDFAST_INLINE Standard standard(const Vec<T>* x, size_t length) {
    // Four samples a step, because one chain of sums would wait on the adder's latency.
    const T share = 1 / T(length);
    Vec<T> low = x[0], high = low, mean{};
    size_t n = 0;
    for (; n + 4 <= length; n += 4) {
      low = min(low, min(min(x[n], x[n + 1]), min(x[n + 2], x[n + 3])));
      high = max(high, max(max(x[n], x[n + 1]), max(x[n + 2], x[n + 3])));
      mean += x[n] * share + x[n + 1] * share + x[n + 2] * share + x[n + 3] * share;
    }
    for (; n < length; ++n) {
      low = min(low, x[n]);
      high = max(high, x[n]);
      mean += x[n] * share;
    }
    const Vec<T> range = max(high * T(0.5) - low * T(0.5), splat(Format<T>::smallest_normal));
    return {x, length, mean, high > low ? 1 / range : Vec<T>{}};
  }

 private:
  Buffer<Vec<T>> samples_;
};

template <class T>
using StandardPulses = typename PulseLanes<T>::Standard;

}  // namespace pdfast::PDFAST_ISA
