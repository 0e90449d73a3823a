// What one window shows of its pulse: the baseline, the peak, the polarity and any clipping.
#pragma once

#include "simd/buffer.hpp"
#include "simd/lanes.hpp"
#include "simd/math.hpp"
#include "spectrum/batch.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
struct Stretch {
  Stretch(const Vec<T>* x, size_t count) {
    for (size_t n = 0; n < count; ++n) mean += x[n] - x[0];
    mean = x[0] + mean / T(count);
    for (size_t n = 0; n < count; ++n) reach = max(abs(x[n] - mean), reach);
  }

  Vec<T> mean{}, reach{};  // reach is the farthest that a sample lies from the mean
};

// A crest that is merely quantised spends about as long in the two steps below its top as in the
// top one. A clipped one piles up there.
template <class T>
PDFAST_INLINE auto piles_up(const Vec<T>* x, size_t length, Vec<T> top, Vec<T> step) {
  Vec<T> on_top{}, near_top{};
  const Vec<T> one = splat(T(1)), near = T(2.5) * step;
  for (size_t n = 0; n < length; ++n) {
    on_top += x[n] == top ? one : Vec<T>{};
    near_top += abs(x[n] - top) < near ? one : Vec<T>{};
  }
  return on_top >= 4 + 3 * (near_top - on_top);
}

template <class T>
void window_peaks(const Samples& pulses, const WindowPeaks& out, const Execution& execution) {
  const size_t length = pulses.length, edge = ceil_div(length, kBaselineShare);
  for_each_group(pulses, kLanes<T>, 30 * double(length), execution, [&] {
    return [&, window = Buffer<Vec<T>>(length)](size_t first) mutable {
      Vec<T>* x = window.data();
      load_lanes<T>(pulses, first, [=](size_t n, Vec<T> v) { x[n] = v; });

      // The baseline lies before the pulse, unless the pulse starts with the window.
      const Stretch<T> head(x, edge), tail(x + length - edge, edge);
      const auto starts_early = head.reach > T(kBusierHead) * tail.reach;
      const Vec<T> baseline = starts_early ? tail.mean : head.mean;

      Vec<T> low = x[0], high = low, step = splat(T(kInfinity)), poison = x[0] * 0;
      for (size_t n = 1; n < length; ++n) {
        const Vec<T> change = abs(x[n] - x[n - 1]);
        step = min(step, change > 0 ? change : splat(T(kInfinity)));
        low = min(x[n], low), high = max(x[n], high);
        poison += x[n] * 0;  // NaN if a sample is not finite
      }
      const Vec<T> rise = high - baseline, fall = baseline - low, height = max(rise, fall);
      const Vec<T> hiss = starts_early ? tail.reach : head.reach;
      const Vec<T> lobe = min(max(T(kFirstLobe) * height, T(1.5) * hiss), height);

      // Backwards, so that the earliest sample is the one that stays.
      Vec<T> peak{}, first_lobe{}, position = splat(T(length - 1));
      for (size_t n = length; n-- > 0; position -= 1) {
        const Vec<T> deviation = x[n] - baseline;
        peak = abs(deviation) >= height ? position : peak;
        first_lobe = abs(deviation) >= lobe ? deviation : first_lobe;
      }
      const auto clipped =
          (high > low) & (((2 * rise > height) & piles_up<T>(x, length, high, step)) |
                          ((2 * fall > height) & piles_up<T>(x, length, low, step)));

      for (size_t lane = 0; lane < min(kLanes<T>, pulses.rows - first); ++lane) {
        const size_t row = first + lane;
        out.index[row] = std::int64_t(peak[lane]);
        out.baseline[row] = baseline[lane] + poison[lane];
        out.polarity[row] = first_lobe[lane] < 0 ? -1 : 1;
        out.clipped[row] = clipped[lane] != 0;
      }
    };
  });
}

}  // namespace pdfast::PDFAST_ISA
