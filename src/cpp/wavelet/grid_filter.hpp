// The first step of smoothing in time, which is most of the Gaussian, on the row's own grid.
#pragma once

#include "simd/shuffle.hpp"
#include "tuning.hpp"
#include "wavelet/smoothing.hpp"

namespace pdfast::PDFAST_ISA {

// What the first step reads and writes for a row of this scale, in samples.
template <class T>
struct FilterShape {
  FilterShape(const Segments<T>& segments, double scale)
      : segments(segments),
        steps(scale * segments.density),
        spacing(max(size_t(steps / WaveletAccuracy<T>::steps_per_scale), size_t{1})),
        reach(round_up(size_t(WaveletAccuracy<T>::smoothing_reach * steps) + 1, spacing)),
        taps(2 * reach / spacing + 2),
        points(Spreader<T>::points_read(segments)),
        outputs(Segments<T>::kInLane * points),
        inputs(round_up(segments.offset(Segments<T>::kInLane - 1) + points + 2 * reach + spacing,
                        kLanes<T>)),
        before(round_up(reach + Spreader<T>::kMargin, kLanes<T>)),
        span(round_up(first_input(kLanes<T> - 1) + inputs, kLanes<T>)) {}

  size_t first_input(size_t lane) const {
    return before + segments.lane_point(lane) - reach - Spreader<T>::kMargin;
  }

  Segments<T> segments;
  double steps;            // the scale, in grid steps
  size_t spacing;          // On a grid that is finer than the scale needs, the sum skips points.
  size_t reach, taps;      // in points on each side, and the terms in each output's sum
  size_t points;           // written for each segment
  size_t outputs, inputs;  // for each lane
  size_t before, span;     // All segments together read `span` points, from point -before on.
};

// A segment starts between two grid points, so each lane's Gaussian is moved to suit.
template <class T>
class GridFilter {
 public:
  GridFilter(size_t most_taps, size_t most_inputs)
      : weights_(kRun * most_taps), inputs_(most_inputs) {}

  // `grid` holds shape.span points of each product in turn.
  __attribute__((noinline)) void operator()(const FilterShape<T>& shape, const T* grid,
                                            Products<T>* out) {
    cut_into_lanes(shape, grid);
    for (size_t i = 0; i < Segments<T>::kInLane; ++i) {
      set_weights(shape, i);
      smooth(shape, inputs_.data() + shape.segments.offset(i), out + i * shape.points);
    }
  }

 private:
  void smooth(const FilterShape<T>& shape, const Products<T>* inputs, Products<T>* out) const {
    const Vec<T>*weights = weights_.data(), *end = weights + kRun * shape.taps;
    for (size_t m = 0, points = shape.points, spacing = shape.spacing; m < points; m += kRun) {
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

  void set_weights(const FilterShape<T>& shape, size_t segment) {
    Vec<T> shift{};
    for (size_t lane = 0; lane < kLanes<T>; ++lane)
      shift[lane] = T(shape.segments.shift(lane, segment));
    // The normal density, times the h steps that a tap stands for. From the middle outwards,
    // g(d + h) = g(d) ratio(d) and ratio(d + h) = ratio(d) exp(-h^2 / variance).
    const double variance = shape.steps * shape.steps - Spread<T>::variance;
    const T rate = T(-0.5 / variance), h = T(shape.spacing);
    const T peak = T(h / __builtin_sqrt(2 * kPi * variance));
    const Vec<T> decay = exp(splat(2 * h * h * rate));
    const size_t half = shape.taps / 2;
    for (size_t output = 0; output < kRun; ++output) {
      // The two middle taps lie at these distances from the output.
      const Vec<T> left = -shift - T(output), right = left + h;
      Vec<T> g_left = exp(left * left * rate) * peak, g_right = exp(right * right * rate) * peak;
      Vec<T> ratio_left = g_left / g_right * decay, ratio_right = g_right / g_left * decay;
      Vec<T>* weights = weights_.data() + output;
      for (size_t i = 0; i < half; ++i, ratio_left *= decay, ratio_right *= decay) {
        weights[kRun * (half - 1 - i)] = g_left;
        weights[kRun * (half + i)] = g_right;
        g_left *= ratio_left;
        g_right *= ratio_right;
      }
    }
  }

  void cut_into_lanes(const FilterShape<T>& shape, const T* grid) {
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
