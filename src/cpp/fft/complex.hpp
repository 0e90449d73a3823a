// Complex numbers over scalars or vectors, and the roots of unity.
#pragma once

#include "simd/buffer.hpp"
#include "simd/math.hpp"

namespace pdfast::PDFAST_ISA {

template <class V>
struct Complex {
  V re, im;
};

template <class T>
using ComplexVec = Complex<Vec<T>>;

template <class V>
PDFAST_INLINE Complex<V> operator+(Complex<V> a, Complex<V> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class V>
PDFAST_INLINE Complex<V> operator-(Complex<V> a, Complex<V> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class V, class W>
PDFAST_INLINE Complex<V> operator*(Complex<V> a, Complex<W> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class V, class Real>
PDFAST_INLINE Complex<V> scaled(Complex<V> a, Real factor) {
  return {a.re * factor, a.im * factor};
}

template <class V>
PDFAST_INLINE Complex<V> conj(Complex<V> a) {
  return {a.re, -a.im};
}

template <class V>
PDFAST_INLINE Complex<V> times_minus_i(Complex<V> a) {
  return {a.im, -a.re};
}

template <class V>
PDFAST_INLINE V norm(Complex<V> a) {
  return a.re * a.re + a.im * a.im;
}

// Element `index` of a sequence laid along the lanes.
template <class V>
PDFAST_INLINE Complex<Scalar<V>> element(const Complex<V>* sequence, size_t index) {
  constexpr size_t lanes = kLanes<Scalar<V>>;
  return {sequence[index / lanes].re[index % lanes], sequence[index / lanes].im[index % lanes]};
}

template <class V, class T>
PDFAST_INLINE void set_element(Complex<V>* sequence, size_t index, Complex<T> value) {
  sequence[index / kLanes<T>].re[index % kLanes<T>] = value.re;
  sequence[index / kLanes<T>].im[index % kLanes<T>] = value.im;
}

// exp(-2 pi i k / order) for k < order, as a product from two tables of about sqrt(order) roots.
template <class T>
class UnitRoots {
 public:
  explicit UnitRoots(size_t order) {
    while (size_t{1} << 2 * shift_ < order) ++shift_;
    fine_ = table(size_t{1} << shift_, 2 * kPi / double(order));
    coarse_ = table((order >> shift_) + 1, 2 * kPi * double(fine_.size()) / double(order));
  }

  Complex<T> operator()(size_t k) const {
    const Complex<double> root = coarse_[k >> shift_] * fine_[k & (fine_.size() - 1)];
    return {T(root.re), T(root.im)};
  }

 private:
  static Buffer<Complex<double>> table(size_t size, double step) {
    Buffer<Complex<double>> roots(size);
    for (size_t k = 0; k < size; ++k) {
      roots[k] = {__builtin_cos(step * double(k)), -__builtin_sin(step * double(k))};
    }
    return roots;
  }

  size_t shift_ = 0;
  Buffer<Complex<double>> fine_, coarse_;
};

}  // namespace pdfast::PDFAST_ISA
