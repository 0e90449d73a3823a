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
  static constexpr float smallest_normal = 0x1p-126f, least_exponent = -87;
};

template <>
struct Format<double> {
  using Bits = Vec<std::uint64_t>;
  static constexpr int mantissa = 52, bias = 1023, log_terms = 10, exp_terms = 13, atan_terms = 20;
  static constexpr double smallest_normal = 0x1p-1022, least_exponent = -708;
};

constexpr double inverse_odd(int n) { return 1.0 / (2 * n + 1); }
constexpr double inverse_factorial(int n) { return n ? inverse_factorial(n - 1) / n : 1; }

// The sum of Coefficient(n) x^(n - From) for From <= n < Terms, by Horner's rule.
template <double (*Coefficient)(int), int Terms, int From = 0, class V>
PDFAST_INLINE V series(V x) {
  constexpr auto coefficient = Scalar<V>(Coefficient(From));
  if constexpr (From + 1 == Terms) {
    return splat(coefficient);
  } else {
    return series<Coefficient, Terms, From + 1>(x) * x + coefficient;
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
  return e * T(kLog2) + (s + s) * series<inverse_odd, F::log_terms>(s * s);
}

// For x <= 0; what would be subnormal is 0. With x = n log 2 + r, exp x = 2^n exp r.
template <class V>
PDFAST_INLINE V exp(V x) {
  using T = Scalar<V>;
  using F = Format<T>;
  using Bits = typename F::Bits;
  constexpr T rounder = T(3ULL << (F::mantissa - 1));  // Adding it rounds to an integer.
  constexpr T log2_high = T(0.693145751953125), log2_low = T(1.42860682030941723212e-6);
  const V rounded = x * T(1 / kLog2) + rounder;
  const V n = rounded - rounder;
  const V r = x - n * log2_high - n * log2_low;
  const V value =
      V(Bits(series<inverse_factorial, F::exp_terms>(r)) + (Bits(rounded) << F::mantissa));
  return x > F::least_exponent ? value : V{};
}

// In [-pi, pi], and 0 at the origin. atan t = pi / 4 + atan((t - 1) / (t + 1)).
template <class V>
PDFAST_INLINE V atan2(V y, V x) {
  using T = Scalar<V>;
  const V small = min(abs(x), abs(y));
  const V large = max(max(abs(x), abs(y)), splat(Format<T>::smallest_normal));
  const auto reduce = small > large * T(0.41421356237309503);  // tan(pi / 8)
  const V t = (reduce ? small - large : small) / (reduce ? small + large : large);
  V angle = t * series<inverse_odd, Format<T>::atan_terms>(-t * t);
  angle = reduce ? angle + T(kPi / 4) : angle;
  angle = abs(y) > abs(x) ? T(kPi / 2) - angle : angle;
  angle = x < 0 ? T(kPi) - angle : angle;
  return y < 0 ? -angle : angle;
}

}  // namespace pdfast::PDFAST_ISA
