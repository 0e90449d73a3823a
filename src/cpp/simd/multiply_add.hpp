// a b + c and c - a b, rounded once wherever the instruction set can. A compiler chooses loop by
// loop whether to fuse, so two loops that must agree to the last bit have to say so.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

template <class V>
PDFAST_INLINE V multiply_add(V a, V b, V c) {
  return a * b + c;
}

template <class V>
PDFAST_INLINE V multiply_subtract(V a, V b, V c) {
  return c - a * b;
}

#if defined(__AVX512F__)
PDFAST_INLINE Vec<float> multiply_add(Vec<float> a, Vec<float> b, Vec<float> c) {
  return _mm512_fmadd_ps(a, b, c);
}
PDFAST_INLINE Vec<double> multiply_add(Vec<double> a, Vec<double> b, Vec<double> c) {
  return _mm512_fmadd_pd(a, b, c);
}
PDFAST_INLINE Vec<float> multiply_subtract(Vec<float> a, Vec<float> b, Vec<float> c) {
  return _mm512_fnmadd_ps(a, b, c);
}
PDFAST_INLINE Vec<double> multiply_subtract(Vec<double> a, Vec<double> b, Vec<double> c) {
  return _mm512_fnmadd_pd(a, b, c);
}
#elif defined(__AVX2__) && defined(__FMA__)
PDFAST_INLINE Vec<float> multiply_add(Vec<float> a, Vec<float> b, Vec<float> c) {
  return _mm256_fmadd_ps(a, b, c);
}
PDFAST_INLINE Vec<double> multiply_add(Vec<double> a, Vec<double> b, Vec<double> c) {
  return _mm256_fmadd_pd(a, b, c);
}
PDFAST_INLINE Vec<float> multiply_subtract(Vec<float> a, Vec<float> b, Vec<float> c) {
  return _mm256_fnmadd_ps(a, b, c);
}
PDFAST_INLINE Vec<double> multiply_subtract(Vec<double> a, Vec<double> b, Vec<double> c) {
  return _mm256_fnmadd_pd(a, b, c);
}
#endif

}  // namespace pdfast::PDFAST_ISA
