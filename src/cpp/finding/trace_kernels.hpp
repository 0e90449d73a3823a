// The vectorised steps of the pulse finder. Time lies along the lanes.
#pragma once

#include "kernels.hpp"
#include "simd/shuffle.hpp"

namespace pdfast::PDFAST_ISA {

constexpr size_t kFloats = kLanes<float>;

PDFAST_INLINE Vec<float> magnitude(Vec<float> v) {
  return Vec<float>(Vec<std::int32_t>(v) & 0x7fffffff);
}

// By halves, since a chain through every lane would cost more than the loop before it.
template <size_t Block = kFloats / 2>
PDFAST_INLINE float largest_lane(Vec<float> v) {
  v = max(v, shuffle<AlternateBlocks<1, Block>>(v, v));
  if constexpr (Block > 1) return largest_lane<Block / 2>(v);
  return v[0];
}

inline void subtract_line(const Samples& array, size_t row, size_t begin, size_t count,
                          double start, double slope, float* out) {
  const Samples x = array;
  visit_sample_type(x.type, [&](auto sample) {
    using Sample = decltype(sample);
    // Wide samples lose their offset in float64, before they are rounded.
    constexpr bool narrow = sizeof(Sample) <= 2 || std::is_same_v<Sample, float>;
    using T = std::conditional_t<narrow, float, double>;
    Vec<T> places = lane_numbers<T>();
    const auto put = [&](size_t n, Vec<T> v) {
      const Vec<T> rest = v - T(start) - places * T(slope);
      places += T(kLanes<T>);
      const auto rounded = __builtin_convertvector(rest, typename VectorOf<float, kLanes<T>>::type);
      __builtin_memcpy(out + n, &rounded, sizeof rounded);
    };
    size_t n = 0;
    if (x.sample_stride == sizeof(Sample)) {
      const char* from = row_start(x, row) + begin * sizeof(Sample);
      for (; n + kLanes<T> <= count; n += kLanes<T>) {
        put(n, load_as<T, Sample>(from + n * sizeof(Sample)));
      }
    }
    for (; n < count; n += kLanes<T>) {
      Vec<T> v{};
      for (size_t lane = 0; lane < kLanes<T>; ++lane) {
        v[lane] = T(sample_at<Sample>(x, row, begin + min(n + lane, count - 1)));
      }
      put(n, v);
    }
  });
}

// The value of rank r is the largest that has at most r others below it. For about a hundred
// values, counting takes a fraction of the time of a partition, whose branches cannot be foreseen.
template <size_t group = 4>
void order_statistics(const float* values, size_t count, const size_t* ranks, size_t rank_count,
                      float* out) {
  if constexpr (group > 1) {
    if (count <= group / 2 * kFloats)
      return order_statistics<group / 2>(values, count, ranks, rank_count, out);
  }
  for (size_t r = 0; r < rank_count; ++r) out[r] = -__builtin_inff();
  for (size_t first = 0; first < count; first += group * kFloats) {
    Vec<float> candidates[group];
    Vec<std::int32_t> below[group]{};
    for (size_t g = 0; g < group; ++g) {
      const size_t at = first + g * kFloats;
      candidates[g] =
          lane_numbers<float>() + float(at) < float(count) ? load(values + at) : splat(values[0]);
    }
    for (size_t i = 0; i < count; ++i) {
      PDFAST_UNROLL
      for (size_t g = 0; g < group; ++g) below[g] -= values[i] < candidates[g];
    }
    for (size_t r = 0; r < rank_count; ++r) {
      Vec<float> best = splat(out[r]);
      for (size_t g = 0; g < group; ++g) {
        best = below[g] <= std::int32_t(ranks[r]) ? max(candidates[g], best) : best;
      }
      out[r] = largest_lane(best);
    }
  }
}

inline void autocorrelation(const float* x, size_t count, size_t lags, double* out) {
  constexpr size_t group = 11;
  for (size_t lag = 0; lag < lags; lag += group) {
    Vec<float> sums[group]{};
    for (size_t n = 0; n < count; n += kFloats) {
      const Vec<float> here = load(x + n);
      PDFAST_UNROLL
      for (size_t g = 0; g < group; ++g) sums[g] += here * load(x + n + lag + g);
    }
    for (size_t g = 0; g < min(group, lags - lag); ++g) out[lag + g] = sum_lanes(sums[g]);
  }
}

// Taps that lie a vector apart meet the same vectors of x, so each load serves several of them.
inline void filter(const float* x, const float* taps, size_t count, float* out) {
  constexpr size_t group = 8, strides = kPredictorOrder / kFloats;
  static_assert(kPredictorOrder % kFloats == 0 && group * kFloats <= kTraceSlack);
  for (size_t n = 0; n < count; n += group * kFloats) {
    Vec<float> sums[group];
    PDFAST_UNROLL
    for (size_t g = 0; g < group; ++g) {
      sums[g] = taps[kPredictorOrder] * load(x + n + kPredictorOrder + g * kFloats);
    }
    _Pragma("GCC unroll 1") for (size_t j = 0; j < kFloats; ++j) {
      PDFAST_UNROLL
      for (size_t at = 0; at < group + strides - 1; ++at) {
        const Vec<float> v = load_once(x + n + j + at * kFloats);
        PDFAST_UNROLL
        for (size_t s = 0; s < strides; ++s) {
          if (at >= s && at - s < group) sums[at - s] += taps[j + s * kFloats] * v;
        }
      }
    }
    PDFAST_UNROLL
    for (size_t g = 0; g < group; ++g) store(out + n + g * kFloats, sums[g]);
  }
}

inline float largest_magnitude(const float* x, size_t count) {
  constexpr size_t chains = 4;
  Vec<float> most[chains]{};
  size_t n = 0;
  for (; n + chains * kFloats <= count; n += chains * kFloats) {
    PDFAST_UNROLL
    for (size_t c = 0; c < chains; ++c)
      most[c] = max(magnitude(load(x + n + c * kFloats)), most[c]);
  }
  for (; n < count; n += kFloats)
    most[0] = max(first_lanes(magnitude(load(x + n)), count - n), most[0]);
  return largest_lane(max(max(most[0], most[1]), max(most[2], most[3])));
}

inline void larger_ratio(const float* x, float x_level, const float* y, float y_level, size_t count,
                         float* out) {
  const float y_gain = x_level / y_level;
  for (size_t n = 0; n < count; n += kFloats) {
    store(out + n, max(magnitude(load(y + n)) * y_gain, magnitude(load(x + n))) / x_level);
  }
}

constexpr TraceKernels kTraceKernels{subtract_line, order_statistics<>, autocorrelation,
                                     filter,        largest_magnitude,  larger_ratio};

}  // namespace pdfast::PDFAST_ISA
