// Wavelet coherence, and its mean over time where the two records are in opposite phase.
#pragma once

#include "simd/lanes.hpp"
#include "wavelet/cross_spectra.hpp"

namespace pdfast::PDFAST_ISA {

constexpr double kOperationsPerCoherenceCell = 400;

template <class T>
PDFAST_INLINE auto has_power(const Products<T>& s, T floor) {
  return min(s.power_x, s.power_y) > floor;
}

// R^2 = |S(Wx conj Wy)|^2 / (S|Wx|^2 S|Wy|^2), which only rounding takes above 1.
template <class T>
PDFAST_INLINE Vec<T> squared_coherence(const Products<T>& s, T floor) {
  const Vec<T> cross = norm(ComplexVec<T>{s.cross_re, s.cross_im});
  const Vec<T> ratio = cross / (s.power_x * s.power_y);
  return has_power(s, floor) ? min(ratio, splat(T(1))) : Vec<T>{};
}

template <class T>
void coherence(const Samples& x, const Samples& y, const CoherenceRows& rows, T* map, T* phase,
               const Execution& execution) {
  const size_t length = x.length, count = rows.last - rows.first;
  const CrossPlan<T> plan(rows, length);
  // Each strip works the rows of the box around it again, so there is one strip a thread.
  const size_t strip = max(ceil_div(count, execution.threads), 2 * plan.box_reach + 1);
  const double operations = kOperationsPerCoherenceCell * double(count * length);
  in_parallel(execution, ceil_div(count, strip), operations, [&](Tasks& tasks) {
    CrossSpectra<T> spectra(plan);
    spectra.load(x, y, 0);
    const T floor = spectra.power_floor();
    const size_t samples = Segments<T>::lane_samples(length);
    Buffer<Vec<T>> squared(samples), degrees(samples);
    Buffer<T> joined(samples * kLanes<T>);
    const auto join_lanes = [&](const Vec<T>* values, T* to) {
      store_lanes(joined.data(), kLanes<T>, samples, [=](size_t j) { return values[j]; });
      __builtin_memcpy(to, joined.data(), length * sizeof(T));
    };
    for (size_t task; next_task(tasks, task);) {
      const size_t first = rows.first + task * strip, last = min(first + strip, rows.last);
      spectra.for_each_row(first, last, tasks, [&](size_t row, auto for_each_sample) {
        for_each_sample([&](size_t j, const Products<T> s) __attribute__((always_inline)) {
          const Vec<T> angle = atan2(s.cross_im, s.cross_re) * T(180 / kPi);
          squared[j] = squared_coherence(s, floor);
          degrees[j] = has_power(s, floor) ? angle : Vec<T>{};
        });
        join_lanes(squared.data(), map + (row - rows.first) * length);
        join_lanes(degrees.data(), phase + (row - rows.first) * length);
      });
    }
  });
}

template <class T>
void mirror_features(const Samples& x, const Samples& y, const CoherenceRows& rows,
                     double min_phase, T* features, const Execution& execution) {
  const size_t length = x.length, count = rows.last - rows.first;
  const CrossPlan<T> plan(rows, length);
  const T cosine = T(__builtin_cos(min_phase)), sine = T(__builtin_sin(min_phase));
  const double operations = kOperationsPerCoherenceCell * double(x.rows) * double(count * length);
  in_parallel(execution, x.rows, operations, [&](Tasks& tasks) {
    CrossSpectra<T> spectra(plan);
    // How many samples of each lane lie inside the record.
    const size_t samples = Segments<T>::lane_samples(length);
    const Vec<T> in_lane = T(length) - lane_numbers<T>() * T(samples);
    const size_t in_every_lane = length - min(length, (kLanes<T> - 1) * samples);
    for (size_t pair; next_task(tasks, pair);) {
      T* const out = features + pair * count;
      if (!spectra.load(x, y, pair)) {
        for (size_t i = 0; i < count; ++i) out[i] = T(kNan);
        continue;
      }
      const T floor = spectra.power_floor();
      spectra.for_each_row(rows.first, rows.last, tasks, [&](size_t row, auto for_each_sample) {
        if (cosine < 0 && spectra.all_in_phase()) {
          out[row - rows.first] = 0;
          return;
        }
        Vec<T> sum{};
        for_each_sample([&](size_t j, const Products<T> s) __attribute__((always_inline)) {
          // |phase| >= min_phase exactly where sin(|phase| - min_phase) >= 0.
          const auto mirrored = abs(s.cross_im) * cosine >= s.cross_re * sine;
          const Vec<T> masked = mirrored ? squared_coherence(s, floor) : Vec<T>{};
          sum += j < in_every_lane ? masked : (T(j) < in_lane ? masked : Vec<T>{});
        });
        out[row - rows.first] = T(sum_lanes(sum) / double(length));
      });
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
