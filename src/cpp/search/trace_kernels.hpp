// The vectorised steps of the triggers. Time lies along the lanes.
#pragma once

#include "kernels.hpp"
#include "simd/shuffle.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

constexpr size_t kFloats = kLanes<float>;

PDFAST_INLINE Vec<float> magnitude(Vec<float> v) {
  return Vec<float>(Vec<std::int32_t>(v) & 0x7fffffff);
}

// By halves, since a chain through every lane would cost more than the loop before it.
template <size_t Block = kFloats / 2, class Combine>
PDFAST_INLINE float lanes_combined(Vec<float> v, const Combine& combine) {
  v = combine(v, shuffle<AlternateBlocks<1, Block>>(v, v));
  if constexpr (Block > 1) return lanes_combined<Block / 2>(v, combine);
  return v[0];
}

PDFAST_INLINE float largest_lane(Vec<float> v) {
  return lanes_combined(v, [](Vec<float> a, Vec<float> b) { return max(a, b); });
}

PDFAST_INLINE float lane_total(Vec<float> v) {
  return lanes_combined(v, [](Vec<float> a, Vec<float> b) { return a + b; });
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
        __builtin_prefetch(from + n * sizeof(Sample) + kPrefetchAheadBytes, 0, 2);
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

// Batcher's odd-even merge sort of N values, as the pairs that it compares.
template <size_t N>
struct SortingNetwork {
  constexpr SortingNetwork() {
    for (size_t p = 1; p < N; p *= 2) {
      for (size_t k = p; k > 0; k /= 2) {
        for (size_t j = k % p; j + k < N; j += 2 * k) {
          for (size_t i = j; i < j + k && i + k < N; ++i) {
            if (i / (2 * p) == (i + k) / (2 * p)) low[count] = i, high[count++] = i + k;
          }
        }
      }
    }
  }

  size_t low[8 * N]{}, high[8 * N]{}, count = 0;
};

// One row a lane. The compiler drops the comparisons that the middle value does not depend on.
template <size_t Width, size_t... Pair>
PDFAST_INLINE Vec<float> middle_of(Vec<float>* v, std::index_sequence<Pair...>) {
  constexpr SortingNetwork<Width> network;
  const auto order = [](Vec<float>& a, Vec<float>& b) {
    const Vec<float> least = min(a, b);
    b = max(a, b), a = least;
  };
  (order(v[network.low[Pair]], v[network.high[Pair]]), ...);
  return v[Width / 2];
}

template <size_t Width = 32>
void row_medians(const float* values, size_t width, size_t rows, float* out) {
  if constexpr (Width > 8) {
    if (width < Width) return row_medians<Width / 2>(values, width, rows, out);
  }
  for (size_t first = 0; first < rows; first += kFloats) {
    Vec<float> columns[round_up(Width, kFloats)];
    PDFAST_UNROLL
    for (size_t column = 0; column < Width; column += kFloats) {
      Vec<float> square[kFloats];
      PDFAST_UNROLL
      for (size_t i = 0; i < kFloats; ++i) square[i] = load(values + (first + i) * Width + column);
      transpose(square);
      PDFAST_UNROLL
      for (size_t i = 0; i < kFloats; ++i) columns[column + i] = square[i];
    }
    constexpr size_t pairs = SortingNetwork<Width>().count;
    store(out + first, middle_of<Width>(columns, std::make_index_sequence<pairs>{}));
  }
}

// The same partial sums on every instruction set, so that all give the same means.
template <class Sample>
PDFAST_INLINE double row_mean(const Samples& x, size_t row) {
  using Sum = std::conditional_t<sizeof(Sample) <= 2, std::int32_t, double>;
  constexpr size_t lanes = kLanes<Sum>, chains = 128 / sizeof(Sum);
  constexpr size_t run = size_t{1} << 15;  // which 16-bit samples cannot overflow
  const char* first = row_start(x, row);
  const auto vector_at = [&](size_t n) {
    if (x.sample_stride == sizeof(Sample)) return load_as<Sum, Sample>(first + n * sizeof(Sample));
    Vec<Sum> v{};
    for (size_t i = 0; i < lanes; ++i) v[i] = Sum(sample_at<Sample>(x, row, n + i));
    return v;
  };
  double total = 0;
  size_t n = 0;
  while (n + chains <= x.length) {
    Vec<Sum> sums[chains / lanes]{};
    for (const size_t end = min(n + run, x.length); n + chains <= end; n += chains) {
      __builtin_prefetch(first + std::ptrdiff_t(n) * x.sample_stride + kPrefetchAheadBytes, 0, 2);
      PDFAST_UNROLL
      for (size_t i = 0; i < chains / lanes; ++i) sums[i] += vector_at(n + i * lanes);
    }
    Sum parts[chains];
    __builtin_memcpy(parts, sums, sizeof parts);
    PDFAST_UNROLL
    for (size_t half = chains / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) parts[i] += parts[i + half];
    }
    total += parts[0];
  }
  Sum rest = 0;
  for (; n < x.length; ++n) rest += Sum(sample_at<Sample>(x, row, n));
  return (total + rest) / double(x.length);
}

inline void row_means(const Samples& x, double* out) {
  visit_sample_type(x.type, [&](auto sample) {
    const Samples own = x;
    for (size_t row = 0; row < x.rows; ++row) out[row] = row_mean<decltype(sample)>(own, row);
  });
}

inline float dot(const float* a, const float* b, size_t count, float gain) {
  const auto product = [=](size_t n) { return (gain * load(a + n)) * (gain * load(b + n)); };
  Vec<float> sums[4]{};
  size_t n = 0;
  for (; n + 4 * kFloats <= count; n += 4 * kFloats) {
    PDFAST_UNROLL
    for (size_t c = 0; c < 4; ++c) sums[c] += product(n + c * kFloats);
  }
  for (; n < count; n += kFloats) sums[0] += first_lanes(product(n), count - n);
  return lane_total((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

inline size_t first_beyond(const Samples& x, size_t row, double limit) {
  size_t n = 0;
  visit_sample_type(x.type, [&](auto sample) {
    using Sample = decltype(sample);
    if constexpr (std::is_floating_point_v<Sample>) {
      constexpr size_t lanes = kLanes<Sample>;
      for (; x.sample_stride == sizeof sample && n + 4 * lanes <= x.length; n += 4 * lanes) {
        const auto within = [&](size_t i) {
          const char* from = row_start(x, row) + (n + i * lanes) * sizeof sample;
          return abs(load_as<Sample, Sample>(from)) < Sample(limit);
        };
        if (any(~(within(0) & within(1) & within(2) & within(3)))) break;
      }
      while (n < x.length && abs(sample_at<Sample>(x, row, n)) < Sample(limit)) ++n;
    } else {
      n = x.length;
    }
  });
  return n;
}

// Lanes from `Lanes` on, of a followed by b.
template <size_t Lanes>
struct Shifted {
  static constexpr int source(size_t lane, size_t) { return int(lane + Lanes); }
};

// The vector that starts `Lanes` values into these. A load from there would cross a cache line.
template <size_t Lanes>
PDFAST_INLINE Vec<float> shifted(const Vec<float>* v) {
  constexpr size_t whole = Lanes / kFloats;
  if constexpr (Lanes % kFloats == 0) {
    return v[whole];
  } else {
#if defined(__AVX512F__)  // GCC would take the slower permutation.
    return Vec<float>(
        _mm512_maskz_alignr_epi32(-1, __m512i(v[whole + 1]), __m512i(v[whole]), Lanes % kFloats));
#else
    return shuffle<Shifted<Lanes % kFloats>>(v[whole], v[whole + 1]);
#endif
  }
}

template <size_t... Tap>
void short_filter(const float* x, const float* taps, size_t count, float* out,
                  std::index_sequence<Tap...>) {
  constexpr size_t held = 1 + ceil_div(kShortTaps - 1, kFloats);
  const Vec<float> weights[] = {splat(taps[Tap])...};
  Vec<float> v[held];
  for (size_t i = 1; i < held; ++i) v[i] = load(x + (i - 1) * kFloats);
  for (size_t n = 0; n < count; n += kFloats) {
    PDFAST_UNROLL
    for (size_t i = 0; i + 1 < held; ++i) v[i] = v[i + 1];
    v[held - 1] = load_once(x + n + (held - 1) * kFloats);
    store(out + n, (... + (weights[Tap] * shifted<Tap>(v))));
  }
}

// Taps that lie a vector apart meet the same vectors of x, so each load serves several of them.
inline void filter(const float* x, const float* taps, size_t tap_count, size_t count, float* out) {
  if (tap_count == kShortTaps) {
    return short_filter(x, taps, count, out, std::make_index_sequence<kShortTaps>{});
  }
  constexpr size_t last = kMostTaps - 1, group = 8, strides = last / kFloats;
  static_assert(last % kFloats == 0 && group * kFloats <= kTraceSlack);
  for (size_t n = 0; n < count; n += group * kFloats) {
    Vec<float> sums[group];
    PDFAST_UNROLL
    for (size_t g = 0; g < group; ++g) {
      sums[g] = taps[last] * load(x + n + last + g * kFloats);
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

inline void value_range(const float* x, size_t count, float* low, float* high) {
  Vec<float> least = splat(x[0]), most = least;
  for (size_t n = 0; n < count; n += kFloats) {
    const Vec<float> v = lane_numbers<float>() < float(count - n) ? load(x + n) : splat(x[0]);
    least = min(v, least), most = max(v, most);
  }
  *low = -largest_lane(-least), *high = largest_lane(most);
}

constexpr TraceKernels kTraceKernels{
    subtract_line, order_statistics<>, row_medians<>, row_means,   dot,
    filter,        largest_magnitude,  value_range,   first_beyond};

}  // namespace pdfast::PDFAST_ISA
