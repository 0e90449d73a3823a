// The four products of two wavelet transforms from which coherence is made.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

constexpr size_t kProducts = 4;

// |Wx|^2, |Wy|^2, and the real and imaginary parts of Wx conj Wy. In memory each product has a
// run of its own, `stride` after the last one's.
template <class T>
struct Products {
  static PDFAST_INLINE Products zero() { return {Vec<T>{}, Vec<T>{}, Vec<T>{}, Vec<T>{}}; }

  static PDFAST_INLINE Products read(const T* points, size_t stride) {
    return {load_once(points), load_once(points + stride), load_once(points + 2 * stride),
            load_once(points + 3 * stride)};
  }

  PDFAST_INLINE void add(T weight, const Products& term) {
    power_x += weight * term.power_x;
    power_y += weight * term.power_y;
    cross_re += weight * term.cross_re;
    cross_im += weight * term.cross_im;
  }

  // Adds a vector of weights times one point.
  PDFAST_INLINE void add(Vec<T> weights, const T* point, size_t stride) {
    power_x += weights * point[0];
    power_y += weights * point[stride];
    cross_re += weights * point[2 * stride];
    cross_im += weights * point[3 * stride];
  }

  PDFAST_INLINE void write(T* points, size_t stride) const {
    store(points, power_x);
    store(points + stride, power_y);
    store(points + 2 * stride, cross_re);
    store(points + 3 * stride, cross_im);
  }

  Vec<T> power_x, power_y, cross_re, cross_im;
};

}  // namespace pdfast::PDFAST_ISA
