// The vectorised figures of one window. Time lies along the lanes.
#pragma once

#include "search/trace_kernels.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

inline void window_range(const Samples& x, size_t row, WindowFigures& figures) {
  visit_sample_type(x.type, [&](auto sample) {
    using Sample = decltype(sample);
    constexpr size_t lanes = kLanes<double>;
    const double first = double(sample_at<Sample>(x, row, 0));
    Vec<double> low = splat(first), high = low, sum{};
    const auto take = [&](Vec<double> v) {
      low = min(v, low), high = max(v, high), sum += v - first;
    };
    size_t n = 0;
    for (; x.sample_stride == sizeof sample && n + lanes <= x.length; n += lanes) {
      take(load_as<double, Sample>(row_start(x, row) + n * sizeof sample));
    }
    for (; n < x.length; n += lanes) {
      Vec<double> v = splat(first);
      for (size_t i = 0; i < min(lanes, x.length - n); ++i)
        v[i] = double(sample_at<Sample>(x, row, n + i));
      take(v);
    }
    figures.low = figures.high = first, figures.mean = first + sum_lanes(sum) / double(x.length);
    for (size_t i = 0; i < lanes; ++i) {
      figures.low = min(low[i], figures.low), figures.high = max(high[i], figures.high);
    }
  });
}

inline void measure_window(const float* x, size_t count, WindowFigures& figures) {
  const auto at = [=](size_t n) {
    return n + kFloats <= count ? load(x + n) : first_lanes(load(x + n), count - n);
  };
  Vec<float> rise{}, fall{};
  for (size_t n = 0; n < count; n += kFloats) rise = max(at(n), rise), fall = max(-at(n), fall);
  figures.rise = largest_lane(rise), figures.fall = largest_lane(fall);
  const float peak = max(max(figures.rise, figures.fall), 1e-37f), gain = 1 / peak;

  const Vec<float> one = splat(1.0f), none{};
  Vec<float> sum{}, squares{}, steps{}, area{}, crest{}, upper{};
  for (size_t n = 0; n < count; n += kFloats) {
    const Vec<float> v = at(n) * gain, size = magnitude(v);
    const Vec<float> step = first_lanes(load(x + n + 1) * gain - v, count - 1 - n);
    sum += v, squares += v * v, steps += step * step;
    area += size > 0.1f ? size : none;
    crest += size >= kNearPeak ? one : none, upper += size >= 0.5f ? one : none;
  }
  const float mean = lane_total(sum) / float(count);
  figures.rms = peak * __builtin_sqrtf(max(lane_total(squares) / float(count) - mean * mean, 0.0f));
  figures.hiss = peak * __builtin_sqrtf(lane_total(steps) / float(2 * max<size_t>(count - 1, 1)));
  figures.area = peak * lane_total(area);
  figures.crest = lane_total(crest), figures.flank = lane_total(upper) - figures.crest;
}

constexpr WindowKernels kWindowKernels{window_range, measure_window};

}  // namespace pdfast::PDFAST_ISA
