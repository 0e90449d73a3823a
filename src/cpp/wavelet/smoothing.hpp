// Smoothing in time by a Gaussian of standard deviation s, in two steps whose variances add up:
// most of it on the row's own grid, and the rest while spreading the grid onto the samples.
// Every weight is positive, so nothing cancels beside a strong pulse and coherence stays <= 1.
#pragma once

#include "simd/buffer.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"
#include "tuning.hpp"
#include "wavelet/products.hpp"
#include "wavelet/segments.hpp"

namespace pdfast::PDFAST_ISA {

// The density of the normal distribution.
template <class V>
PDFAST_INLINE V gaussian(V distance, double sigma) {
  using T = Scalar<V>;
  return exp(distance * distance * T(-0.5 / (sigma * sigma))) *
         T(1 / (sigma * __builtin_sqrt(2 * kPi)));
}

// The weights of the second step, by distance in grid steps.
template <class T>
struct Spread;

// A Gaussian of one step, whose ripple between grid points is 1e-7.
template <>
struct Spread<double> {
  static constexpr double variance = 1;
  static constexpr size_t reach = 7;
  static PDFAST_INLINE Vec<double> weight(Vec<double> distance) { return gaussian(distance, 1); }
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
  explicit Spreader(size_t samples)
      : first_(samples), weights_(round_up(samples * kTaps, kLanes<T>)) {}

  void set_grid(const Segments<T>& segments) {
    if (segments.density == density_) return;
    density_ = segments.density;
    T* weights = weights_.data();
    for (size_t j = 0; j < first_.size(); ++j) {
      const double position = segments.position(j);
      first_[j] = std::uint32_t(position);
      const T past = T(position - first_[j]);
      PDFAST_UNROLL
      for (size_t tap = 0; tap < kTaps; ++tap)
        weights[j * kTaps + tap] = past + (T(kMargin) - T(tap));
    }
    for (size_t i = first_.size() * kTaps; i < weights_.size(); ++i) weights[i] = 0;
    for (size_t i = 0; i < weights_.size(); i += kLanes<T>) {
      store(weights + i, Spread<T>::weight(load(weights + i)));
    }
  }

  // Adds the smoothed products at samples j and j + 1 of each segment.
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

// What the first step reads and writes for a row of this scale, in samples.
template <class T>
struct FilterShape {
  FilterShape(const Segments<T>& segments, double scale)
      : segments(segments),
        steps(scale * segments.density),
        spacing(max(size_t(steps / WaveletAccuracy<T>::steps_per_scale), size_t{1})),
        reach(round_up(size_t(WaveletAccuracy<T>::smoothing_reach * steps) + 1, spacing)),
        taps(2 * reach / spacing + 2),
        outputs(Spreader<T>::points_read(segments)),
        inputs(round_up(outputs + 2 * reach + spacing, kLanes<T>)),
        before(round_up(reach + Spreader<T>::kMargin, kLanes<T>)),
        span(round_up(first_input(kLanes<T> - 1) + inputs, kLanes<T>)) {}

  size_t first_input(size_t lane) const {
    return before + segments.nearest_point(lane) - reach - Spreader<T>::kMargin;
  }

  Segments<T> segments;
  double steps;            // the scale, in grid steps
  size_t spacing;          // On a grid that is finer than the scale needs, the sum skips points.
  size_t reach, taps;      // in points on each side, and in terms of a run's sums
  size_t outputs, inputs;  // for each segment
  size_t before, span;     // All segments together read `span` points, from point -before on.
};

// The first step, on the grid. A segment starts between two grid points, so each lane's Gaussian
// is moved by that fraction of a step.
template <class T>
class GridFilter {
 public:
  GridFilter(size_t most_taps, size_t most_inputs)
      : weights_(kRun * most_taps), inputs_(most_inputs) {}

  // `grid` holds shape.span points of each product in turn.
  __attribute__((noinline)) void operator()(const FilterShape<T>& shape, const T* grid,
                                            Products<T>* out) {
    set_weights(shape);
    cut_into_segments(shape, grid);
    const Vec<T>*weights = weights_.data(), *end = weights + kRun * shape.taps;
    const Products<T>* inputs = inputs_.data();
    for (size_t m = 0, outputs = shape.outputs, spacing = shape.spacing; m < outputs; m += kRun) {
      auto early = Products<T>::zero(), late = Products<T>::zero();
      const Products<T>* from = inputs + m;
      for (const Vec<T>* weight = weights; weight != end; weight += kRun, from += spacing) {
        const Products<T> point = from->loaded();
        early.add(weight[0], point);
        late.add(weight[1], point);
      }
      early.write(out[m]);
      late.write(out[m + 1]);
    }
  }

 private:
  void set_weights(const FilterShape<T>& shape) {
    Vec<T> shift{};
    for (size_t lane = 0; lane < kLanes<T>; ++lane) {
      shift[lane] = T(shape.segments.start(lane) - double(shape.segments.nearest_point(lane)));
    }
    const T tap_step = 1 / T(shape.spacing);
    const double sigma = __builtin_sqrt(shape.steps * shape.steps - Spread<T>::variance);
    const double sigma_in_taps = sigma / double(shape.spacing);
    T point = -T(shape.reach);
    for (size_t tap = 0; tap < shape.taps; ++tap, point += T(shape.spacing)) {
      weights_[kRun * tap] = gaussian((point - shift) * tap_step, sigma_in_taps);
      // With no points skipped, the second output's weights are the first's, one tap later.
      weights_[kRun * tap + 1] = shape.spacing == 1 && tap > 0
                                     ? weights_[kRun * (tap - 1)]
                                     : gaussian((point - 1 - shift) * tap_step, sigma_in_taps);
    }
  }

  void cut_into_segments(const FilterShape<T>& shape, const T* grid) {
    constexpr size_t lanes = kLanes<T>;
    size_t first[lanes];
    for (size_t lane = 0; lane < lanes; ++lane) first[lane] = shape.first_input(lane);
    Vec<T>* to = reinterpret_cast<Vec<T>*>(inputs_.data());
    for (size_t m = 0, inputs = shape.inputs, span = shape.span; m < inputs; m += lanes) {
      _Pragma("GCC unroll 1") for (size_t product = 0; product < kProducts; ++product) {
        const T* from = grid + product * span + m;
        Vec<T> square[lanes];
        PDFAST_UNROLL
        for (size_t lane = 0; lane < lanes; ++lane) square[lane] = load_once(from + first[lane]);
        transpose(square);
        PDFAST_UNROLL
        for (size_t i = 0; i < lanes; ++i) to[(m + i) * kProducts + product] = square[i];
      }
    }
  }

  Buffer<Vec<T>> weights_;
  Buffer<Products<T>> inputs_;
};

}  // namespace pdfast::PDFAST_ISA
