// Short DFTs, unrolled into registers: a[k] = sum_j a[j] exp(-2 pi i j k / N).
#pragma once

#include "fft/complex.hpp"

namespace pdfast::PDFAST_ISA {

// exp(-2 pi i k / N) at compile time, by its Taylor series.
template <class T, size_t N>
struct ConstantRoots {
  T re[N]{}, im[N]{};

  constexpr ConstantRoots() {
    for (size_t k = 0; k < N; ++k) {
      const long double angle = -2 * 3.14159265358979323846L * (k - (2 * k > N ? 1.0L * N : 0)) / N;
      long double term = 1, part[2] = {0, 0};
      for (int n = 0; n < 40; term *= angle / ++n) part[n % 2] += n % 4 < 2 ? term : -term;
      re[k] = T(part[0]);
      im[k] = T(part[1]);
    }
  }
};

template <class T, size_t N>
constexpr ConstantRoots<T, N> kRoots{};

template <class V, size_t N>
PDFAST_INLINE void butterfly(Complex<V> (&a)[N]);

// Pairs a[j] with a[N - j], whose roots are conjugates.
template <class V, size_t N>
PDFAST_INLINE void odd_butterfly(Complex<V> (&a)[N]) {
  constexpr const auto& roots = kRoots<Scalar<V>, N>;
  const Complex<V> first = a[0];
  Complex<V> sum[N / 2], difference[N / 2];
  PDFAST_UNROLL
  for (size_t j = 0; j < N / 2; ++j) {
    sum[j] = a[j + 1] + a[N - 1 - j];
    difference[j] = a[j + 1] - a[N - 1 - j];
    a[0] = a[0] + sum[j];
  }
  PDFAST_UNROLL
  for (size_t k = 1; k <= N / 2; ++k) {
    Complex<V> even = first + scaled(sum[0], roots.re[k]), odd = scaled(difference[0], roots.im[k]);
    PDFAST_UNROLL
    for (size_t j = 1; j < N / 2; ++j) {
      even = even + scaled(sum[j], roots.re[(j + 1) * k % N]);
      odd = odd + scaled(difference[j], roots.im[(j + 1) * k % N]);
    }
    a[k] = even - times_minus_i(odd);
    a[N - k] = even + times_minus_i(odd);
  }
}

// Two DFTs of half the length. If that is odd, Good's index map needs no twiddles.
template <class V, size_t N>
PDFAST_INLINE void even_butterfly(Complex<V> (&a)[N]) {
  constexpr size_t half = N / 2;
  constexpr const auto& roots = kRoots<Scalar<V>, N>;
  Complex<V> even[half], odd[half];
  PDFAST_UNROLL
  for (size_t j = 0; j < half; ++j) {
    even[j] = a[2 * j];
    odd[j] = a[(2 * j + (half % 2 ? half : 1)) % N];
  }
  butterfly(even);
  butterfly(odd);
  PDFAST_UNROLL
  for (size_t k = 0; k < half; ++k) {
    Complex<V> turned = odd[k];
    if (half % 2) {
      if (k % 2) turned = {-turned.re, -turned.im};
    } else if (4 * k == N) {
      turned = times_minus_i(turned);
    } else if (k > 0) {
      turned = turned * Complex<Scalar<V>>{roots.re[k], roots.im[k]};
    }
    a[k] = even[k] + turned;
    a[k + half] = even[k] - turned;
  }
}

template <class V, size_t N>
PDFAST_INLINE void butterfly(Complex<V> (&a)[N]) {
  if constexpr (N % 2 == 0) {
    even_butterfly(a);
  } else if constexpr (N > 1) {
    odd_butterfly(a);
  }
}

}  // namespace pdfast::PDFAST_ISA
