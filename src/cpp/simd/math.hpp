// log, exp and atan2 on vectors, by range reduction and Taylor series, to a few units of rounding.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

constexpr double kPi = 3.14159265358979323846;
constexpr double kLog2 = 0.69314718055994530942;
constexpr double kInfinity = __builtin_inf(), kNan = __builtin_nan("");

template <class T>
struct Format;

template <>
struct Format<float> {
  using Bits = Vec<std::uint32_t>;
  static constexpr int mantissa = 23, bias = 127, log_terms = 5, exp_terms = 7, atan_terms = 9;
  static constexpr float smallest_normal = 0x1p-126f, least_exponent = -125;
};

template <>
struct Format<double> {
  using Bits = Vec<std::uint64_t>;
  static constexpr int mantissa = 52, bias = 1023, log_terms = 10, exp_terms = 13, atan_terms = 20;
  static constexpr double smallest_normal = 0x1p-1022, least_exponent = -1021;
};

// 2^x is the sum of x^n (log 2)^n / n!.
template <class T>
struct Exp2Series {
  T coefficient[Format<T>::exp_terms]{};

  constexpr Exp2Series() {
    long double term = 1;
    for (int n = 0; n < Format<T>::exp_terms; term *= 0.693147180559945309417L / ++n) {
      coefficient[n] = T(term);
    }
  }
};

// The sum of x^(n - From) / (2n + 1) for From <= n < Terms, by Horner's rule.
template <int Terms, int From = 0, class V>
PDFAST_INLINE V odd_series(V x) {
  constexpr auto coefficient = Scalar<V>(1.0 / (2 * From + 1));
  if constexpr (From + 1 == Terms) {
    return splat(coefficient);
  } else {
    return odd_series<Terms, From + 1>(x) * x + coefficient;
  }
}

// For normal x > 0. With x = 2^e m and m near 1, log x = e log 2 + 2 atanh((m - 1) / (m + 1)).
template <class V>
PDFAST_INLINE V log(V x) {
  using T = Scalar<V>;
  using F = Format<T>;
  using Bits = typename F::Bits;
  constexpr T whole = T(1ULL << F::mantissa);  // Its low bits hold an integer exactly.
  const Bits one = Bits(splat(T(1))), root_half = Bits(splat(T(0.70710678118654752)));
  const Bits biased = (Bits(x) + (one - root_half)) >> F::mantissa;
  const V e = V(biased | Bits(splat(whole))) - (whole + F::bias);
  const V m = V(Bits(x) + one - (biased << F::mantissa));
  const V s = (m - 1) / (m + 1);
  return e * T(kLog2) + (s + s) * odd_series<F::log_terms>(s * s);
}

// Replaces each x <= 0 by 2^x = 2^n 2^r, where n is the nearest integer; what would be subnormal
// is 0. The N series advance in step, because one alone would wait on the multiplier's latency.
template <size_t N, class V>
PDFAST_INLINE void exp2_each(V* x) {
  using T = Scalar<V>;
  using F = Format<T>;
  using Bits = typename F::Bits;
  constexpr T rounder = T(3ULL << (F::mantissa - 1));  // Adding it rounds to an integer.
  constexpr Exp2Series<T> taylor;
  V r[N], sum[N];
  PDFAST_UNROLL
  for (size_t i = 0; i < N; ++i) {
    r[i] = x[i] - (x[i] + rounder - rounder);
    sum[i] = splat(taylor.coefficient[F::exp_terms - 1]);
  }
  PDFAST_UNROLL
  for (int n = F::exp_terms - 2; n >= 0; --n) {
    PDFAST_UNROLL
    for (size_t i = 0; i < N; ++i) sum[i] = sum[i] * r[i] + taylor.coefficient[n];
  }
  PDFAST_UNROLL
  for (size_t i = 0; i < N; ++i) {
    const V value = V(Bits(sum[i]) + (Bits(x[i] + rounder) << F::mantissa));
    x[i] = x[i] > F::least_exponent ? value : V{};
  }
}

// For x <= 0.
template <class V>
PDFAST_INLINE V exp(V x) {
  x *= Scalar<V>(1 / kLog2);
  exp2_each<1>(&x);
  return x;
}

// In [-pi, pi], and 0 at the origin. atan t = pi / 4 + atan((t - 1) / (t + 1)).
template <class V>
PDFAST_INLINE V atan2(V y, V x) {
  using T = Scalar<V>;
  const V small = min(abs(x), abs(y));
  const V large = max(max(abs(x), abs(y)), splat(Format<T>::smallest_normal));
  const auto reduce = small > large * T(0.41421356237309503);  // tan(pi / 8)
  const V t = (reduce ? small - large : small) / (reduce ? small + large : large);
  V angle = t * odd_series<Format<T>::atan_terms>(-t * t);
  angle = reduce ? angle + T(kPi / 4) : angle;
  angle = abs(y) > abs(x) ? T(kPi / 2) - angle : angle;
  angle = x < 0 ? T(kPi) - angle : angle;
  return y < 0 ? -angle : angle;
}

}  // namespace pdfast::PDFAST_ISA
