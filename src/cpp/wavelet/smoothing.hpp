// Smoothing in time by a Gaussian of standard deviation s, in two steps whose variances add up:
// most of it on the row's own grid, and the rest while spreading the grid onto the samples.
// Every weight is positive, so nothing cancels beside a strong pulse and coherence stays <= 1.
#pragma once

#include "simd/buffer.hpp"
#include "simd/math.hpp"
#include "tuning.hpp"
#include "wavelet/products.hpp"

namespace pdfast::PDFAST_ISA {

// Points and samples are worked two vectors at a time, to hide the multiplier's latency.
template <class T>
constexpr size_t kRun = 2 * kLanes<T>;

// The density of the normal distribution, cut off at `reach`.
template <class V>
PDFAST_INLINE V gaussian(V distance, double sigma, double reach) {
  using T = Scalar<V>;
  const V density = exp(distance * distance * T(-0.5 / (sigma * sigma))) *
                    T(1 / (sigma * __builtin_sqrt(2 * kPi)));
  return abs(distance) <= T(reach) ? density : V{};
}

// The weights of the second step, by distance in grid steps.
template <class T>
struct Spread;

// A Gaussian of one step, whose ripple between grid points is 1e-7.
template <>
struct Spread<double> {
  static constexpr double variance = 1, reach = 7;
  static PDFAST_INLINE Vec<double> weight(Vec<double> distance) {
    return gaussian(distance, 1, reach);
  }
};

// The cubic B-spline, which reads a third as many points. The two steps together are within 2e-4
// of the Gaussian near its centre, and 2% far out in its tails: enough for a mean over time.
template <>
struct Spread<float> {
  static constexpr double variance = 1.0 / 3, reach = 2;
  static PDFAST_INLINE Vec<float> weight(Vec<float> distance) {
    const Vec<float> outer = max(2 - abs(distance), Vec<float>{});
    const Vec<float> inner = max(outer - 1, Vec<float>{});
    return outer * outer * (outer * (1.0f / 6)) - inner * inner * (inner * (4.0f / 6));
  }
};

// The first step, on the grid.
template <class T>
class GridFilter {
 public:
  // Points read on each side, for a scale of this many grid steps.
  static size_t reach(double scale) {
    return round_up(size_t(WaveletAccuracy<T>::smoothing_reach * scale) + 1, tap_spacing(scale));
  }

  explicit GridFilter(size_t largest_reach)
      : weights_(round_up(2 * largest_reach + 1, kLanes<T>)) {}

  void set_scale(double scale) {
    const double sigma = __builtin_sqrt(scale * scale - Spread<T>::variance);
    spacing_ = tap_spacing(scale);
    reach_ = reach(scale) / spacing_;
    for (size_t tap = 0; tap <= 2 * reach_; tap += kLanes<T>) {
      const Vec<T> distance = lane_numbers<T>() + (T(tap) - T(reach_));
      store(weights_.data() + tap, gaussian(distance, sigma / double(spacing_), double(reach_)));
    }
  }

  // Smooths `count` points of each product.
  void operator()(const T* in, T* out, size_t count, size_t stride) const {
    constexpr size_t lanes = kLanes<T>;
    // Unaligned loads set the pace. Tap t of the early vector reads what tap t - lanes of the late
    // one does, so most loads serve both.
    const size_t taps = 2 * reach_ + 1, shared = spacing_ == 1 ? taps - min(taps, lanes) : 0;
    for (size_t m = 0; m < count; m += kRun<T>) {
      auto early = Products<T>::zero(), late = Products<T>::zero();
      const T* from = in + m - reach_ * spacing_;
      size_t tap = 0;
      for (; tap < taps - shared; ++tap, from += spacing_) {
        early.add(weights_[tap], Products<T>::read(from, stride));
        late.add(weights_[tap + shared], Products<T>::read(from + shared + lanes, stride));
      }
      for (; tap < taps; ++tap, ++from) {
        const auto points = Products<T>::read(from, stride);
        early.add(weights_[tap], points);
        late.add(weights_[tap - lanes], points);
      }
      early.write(out + m, stride);
      late.write(out + m + kLanes<T>, stride);
    }
  }

 private:
  // On a grid that is finer than the scale needs, the sum skips points.
  static size_t tap_spacing(double scale) {
    return max(size_t(scale / WaveletAccuracy<T>::steps_per_scale), size_t{1});
  }

  Buffer<T> weights_;
  size_t reach_ = 0, spacing_ = 1;  // in taps, and in points
};

// The second step, from the grid to the samples.
template <class T>
class Spreader {
 public:
  // Grid points read before point 0. After the record's end, a vector's span more is read.
  static constexpr size_t kMargin = round_up(size_t(Spread<T>::reach), kLanes<T>);

  Spreader() = default;
  Spreader(size_t length, size_t most_points)
      : length_(length),
        first_(2 * ceil_div(length, kRun<T>)),
        weights_(first_.size() * taps(most_points) + 1) {}

  // Points from -kMargin on that a grid has to supply.
  size_t points_read(size_t points) const {
    return size_t(position(first_.size() - 1, density(points))) + kMargin + taps(points);
  }

  void set_grid(size_t points) {
    if (points == points_) return;
    points_ = points;
    taps_ = taps(points);
    const double step = density(points);
    const Vec<T> lane_offsets = lane_numbers<T>() * T(step);
    for (size_t v = 0; v < first_.size(); ++v) {
      const double at = position(v, step) + kMargin;
      first_[v] = std::int32_t(at - Spread<T>::reach) + 1;
      const Vec<T> distance = lane_offsets + T(at - first_[v]);
      Vec<T>* weight = weights_.data() + v / 2 * 2 * taps_ + v % 2;
      Vec<T> tap{};
      for (const Vec<T>* end = weight + 2 * taps_; weight != end; weight += 2, tap += 1) {
        *weight = Spread<T>::weight(distance - tap);
      }
    }
  }

  // Adds the smoothed products at the samples of one run. `grid` starts at point -kMargin.
  PDFAST_INLINE void add(const T* grid, size_t stride, size_t run, Products<T>& early,
                         Products<T>& late) const {
    const T *early_point = grid + first_[2 * run], *late_point = grid + first_[2 * run + 1];
    const Vec<T>* weights = weights_.data() + 2 * run * taps_;
    for (const Vec<T>* end = weights + 2 * taps_; weights != end; weights += 2) {
      early.add(weights[0], early_point++, stride);
      late.add(weights[1], late_point++, stride);
    }
  }

 private:
  // Grid points a sample.
  double density(size_t points) const { return double(points) / double(2 * length_); }

  static double position(size_t vector, double density) {
    return (double(std::int64_t(vector * kLanes<T>)) + 0.5) * density;
  }

  size_t taps(size_t points) const {
    return size_t(2 * Spread<T>::reach + (kLanes<T> - 1) * density(points)) + 1;
  }

  size_t length_ = 0, points_ = 0, taps_ = 0;
  Buffer<std::int32_t> first_;
  Buffer<Vec<T>> weights_;
};

}  // namespace pdfast::PDFAST_ISA
