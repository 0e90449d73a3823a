// The four products of two wavelet transforms from which coherence is made.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

constexpr size_t kProducts = 4;

// |Wx|^2, |Wy|^2, and the real and imaginary parts of Wx conj Wy.
template <class T>
struct Products {
  static PDFAST_INLINE Products zero() { return {Vec<T>{}, Vec<T>{}, Vec<T>{}, Vec<T>{}}; }

  // A copy in registers, for products that are used twice.
  PDFAST_INLINE Products loaded() const {
    const auto once = [](const Vec<T>& v) __attribute__((always_inline)) {
      return load_once(reinterpret_cast<const T*>(&v));
    };
    return {once(power_x), once(power_y), once(cross_re), once(cross_im)};
  }

  // The weight is one number, or one for each lane.
  template <class Weight>
  PDFAST_INLINE void add(Weight weight, const Products& term) {
    power_x += weight * term.power_x;
    power_y += weight * term.power_y;
    cross_re += weight * term.cross_re;
    cross_im += weight * term.cross_im;
  }

  // Vector by vector, because GCC would copy the whole through memory in small pieces.
  PDFAST_INLINE void write(Products& to) const {
    to.power_x = power_x;
    to.power_y = power_y;
    to.cross_re = cross_re;
    to.cross_im = cross_im;
  }

  Vec<T> power_x, power_y, cross_re, cross_im;
};

}  // namespace pdfast::PDFAST_ISA
