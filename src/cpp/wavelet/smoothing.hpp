// Smoothing in time by a Gaussian of standard deviation s, in two steps whose variances add up:
// most of it on the row's own grid, and the rest while spreading the grid onto the samples.
// Every weight is positive, so nothing cancels beside a strong pulse and coherence stays <= 1.
#pragma once

#include "simd/buffer.hpp"
#include "simd/math.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

// |Wx|^2, |Wy|^2, and the real and imaginary parts of Wx conj Wy.
enum Product : size_t { kPowerX, kPowerY, kCrossRe, kCrossIm, kProducts };

template <class T>
struct Products {
  Vec<T> of[kProducts];
};

// The density of the normal distribution, cut off at `reach`.
template <class V>
PDFAST_INLINE V gaussian(V distance, double sigma, double reach) {
  using T = Scalar<V>;
  const V density = exp(distance * distance * T(-0.5 / (sigma * sigma))) *
                    T(1 / (sigma * __builtin_sqrt(2 * kPi)));
  return abs(distance) <= T(reach) ? density : V{};
}

// The first step, on the grid.
template <class T>
class GridFilter {
 public:
  // Points read on each side, for a scale of this many grid steps.
  static size_t reach(double scale) {
    return size_t(WaveletAccuracy<T>::smoothing_reach * scale) + 1;
  }

  explicit GridFilter(size_t largest_reach)
      : weights_(round_up(2 * largest_reach + 1, kLanes<T>)) {}

  void set_scale(double scale) {
    constexpr double spread = WaveletAccuracy<T>::spread_sigma;
    const double sigma = __builtin_sqrt(scale * scale - spread * spread);
    reach_ = reach(scale);
    for (size_t tap = 0; tap <= 2 * reach_; tap += kLanes<T>) {
      const Vec<T> distance = lane_numbers<T>() + (T(tap) - T(reach_));
      store(weights_.data() + tap, gaussian(distance, sigma, double(reach_)));
    }
  }

  // Smooths `count` points of each product; those of one product lie `stride` after the last's.
  void operator()(const T* in, T* out, size_t count, size_t stride) const {
    const T* from = in - reach_;
    for (size_t m = 0; m < count; m += kLanes<T>) {
      Products<T> sum{};
      for (size_t tap = 0; tap <= 2 * reach_; ++tap) {
        PDFAST_UNROLL
        for (size_t p = 0; p < kProducts; ++p)
          sum.of[p] += weights_[tap] * load(from + p * stride + m + tap);
      }
      PDFAST_UNROLL
      for (size_t p = 0; p < kProducts; ++p) store(out + p * stride + m, sum.of[p]);
    }
  }

 private:
  Buffer<T> weights_;
  size_t reach_ = 0;
};

// The second step, from the grid to the samples.
template <class T>
class Spreader {
 public:
  // Grid points read before point 0. After the record's end, a vector's span more is read.
  static constexpr size_t kMargin = round_up(size_t(WaveletAccuracy<T>::spread_reach), kLanes<T>);

  Spreader(size_t length, size_t most_points)
      : length_(length),
        first_(ceil_div(length, kLanes<T>)),
        weights_(first_.size() * taps(most_points)) {}

  // Points from -kMargin on that a grid has to supply.
  size_t points_read(size_t points) const {
    return size_t(position(first_.size() - 1, points)) + kMargin + taps(points);
  }

  void set_grid(size_t points) {
    if (points == points_) return;
    points_ = points;
    taps_ = taps(points);
    constexpr double sigma = WaveletAccuracy<T>::spread_sigma,
                     reach = WaveletAccuracy<T>::spread_reach;
    const Vec<T> lane_offsets = lane_numbers<T>() * T(density(points));
    for (size_t v = 0; v < first_.size(); ++v) {
      const double at = position(v, points) + kMargin;
      first_[v] = size_t(at - reach) + 1;
      const Vec<T> distance = lane_offsets + T(at - double(first_[v]));
      for (size_t tap = 0; tap < taps_; ++tap) {
        weights_[v * taps_ + tap] = gaussian(distance - T(tap), sigma, reach);
      }
    }
  }

  // The smoothed products at the samples of one vector. `grid` starts at point -kMargin.
  PDFAST_INLINE Products<T> operator()(const T* grid, size_t stride, size_t vector) const {
    const T* from = grid + first_[vector];
    const Vec<T>* weights = weights_.data() + vector * taps_;
    Products<T> sum{};
    for (size_t tap = 0; tap < taps_; ++tap) {
      PDFAST_UNROLL
      for (size_t p = 0; p < kProducts; ++p) sum.of[p] += weights[tap] * from[p * stride + tap];
    }
    return sum;
  }

 private:
  // Grid points a sample.
  double density(size_t points) const { return double(points) / double(2 * length_); }

  double position(size_t vector, size_t points) const {
    return (double(vector * kLanes<T>) + 0.5) * density(points);
  }

  size_t taps(size_t points) const {
    return size_t(2 * WaveletAccuracy<T>::spread_reach + (kLanes<T> - 1) * density(points)) + 1;
  }

  size_t length_, points_ = 0, taps_ = 0;
  Buffer<size_t> first_;
  Buffer<Vec<T>> weights_;
};

}  // namespace pdfast::PDFAST_ISA
