// Smoothing in time by a Gaussian of standard deviation s, in two steps whose variances add up:
// most of it on the row's own grid, and the rest while spreading the grid onto the samples.
// Every weight is positive, so nothing cancels beside a strong pulse and coherence stays <= 1.
#pragma once

#include "simd/buffer.hpp"
#include "simd/math.hpp"
#include "wavelet/products.hpp"
#include "wavelet/segments.hpp"

namespace pdfast::PDFAST_ISA {

// The weights of the second step, by distance in grid steps.
template <class T>
struct Spread;

// A Gaussian of one step, whose ripple between grid points is 1e-7.
template <>
struct Spread<double> {
  static constexpr double variance = 1;
  static constexpr size_t reach = 7;
  static PDFAST_INLINE Vec<double> weight(Vec<double> distance) {
    return exp(distance * distance * -0.5) * (1 / __builtin_sqrt(2 * kPi));
  }
};

// The cubic B-spline, which reads a third as many points. The two steps together are within 2e-4
// of the Gaussian near its centre, and 2% far out in its tails: enough for a mean over time.
template <>
struct Spread<float> {
  static constexpr double variance = 1.0 / 3;
  static constexpr size_t reach = 2;
  static PDFAST_INLINE Vec<float> weight(Vec<float> distance) {
    const Vec<float> outer = max(2 - abs(distance), Vec<float>{});
    const Vec<float> inner = max(outer - 1, Vec<float>{});
    return outer * outer * (outer * (1.0f / 6)) - inner * inner * (inner * (4.0f / 6));
  }
};

// The second step, from a segment's points to its samples.
template <class T>
class Spreader {
 public:
  // A segment's points begin this many steps before its start.
  static constexpr size_t kMargin = Spread<T>::reach - 1, kTaps = 2 * Spread<T>::reach;

  static size_t points_read(const Segments<T>& segments) {
    return round_up(size_t(segments.position(segments.samples - 1)) + kTaps, kRun);
  }

  Spreader() = default;
  explicit Spreader(size_t lane_samples)
      : first_(lane_samples), weights_(round_up(lane_samples * kTaps, kLanes<T>)) {}

  void set_grid(const Segments<T>& segments) {
    if (segments.density == density_) return;
    density_ = segments.density;
    T* weights = weights_.data();
    const size_t points = points_read(segments);
    for (size_t j = 0; j < segments.samples; ++j) {
      const double position = segments.position(j);
      const auto first = std::uint32_t(position);
      const T past = T(position - first);
      for (size_t i = 0, at = j; i < Segments<T>::kInLane; ++i, at += segments.samples) {
        first_[at] = std::uint32_t(i * points + first);
        PDFAST_UNROLL
        for (size_t tap = 0; tap < kTaps; ++tap) {
          weights[at * kTaps + tap] = past + (T(kMargin) - T(tap));
        }
      }
    }
    for (size_t i = first_.size() * kTaps; i < weights_.size(); ++i) weights[i] = 0;
    for (size_t i = 0; i < weights_.size(); i += kLanes<T>) {
      store(weights + i, Spread<T>::weight(load(weights + i)));
    }
  }

  // Adds the smoothed products at samples j and j + 1 of each lane.
  PDFAST_INLINE void add(const Products<T>* points, size_t j, Products<T>& early,
                         Products<T>& late) const {
    const Products<T>*early_points = points + first_[j], *late_points = points + first_[j + 1];
    const T* weights = weights_.data() + j * kTaps;
    PDFAST_UNROLL
    for (size_t tap = 0; tap < kTaps; ++tap) {
      early.add(weights[tap], early_points[tap]);
      late.add(weights[kTaps + tap], late_points[tap]);
    }
  }

 private:
  double density_ = 0;
  Buffer<std::uint32_t> first_;
  Buffer<T> weights_;
};

}  // namespace pdfast::PDFAST_ISA
