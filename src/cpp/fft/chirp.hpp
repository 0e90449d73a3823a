// Fourier sums of period 2 L on L points, for any L, by Bluestein's identity. With
// c[n] = exp(pi i n^2 / 2L):  sum_j a[j] exp(pi i j n / L) = c[n] sum_j a[j] c[j] conj c[n - j].
#pragma once

#include "fft/single_signal.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
struct Chirp {
  explicit Chirp(size_t length)
      : length(length), plain(ceil_div(length, kLanes<T>)), shifted(plain.size()) {
    const UnitRoots<T> root(4 * length);
    // square = n^2 mod 4L, kept by its differences.
    for (size_t n = 0, square = 0; n < plain.size() * kLanes<T>; square += 2 * n++ + 1) {
      while (square >= 4 * length) square -= 4 * length;
      const size_t sum = square + n < 4 * length ? square + n : square + n - 4 * length;
      set_element(plain.data(), n, n < length ? conj(root(square)) : Complex<T>{});
      set_element(shifted.data(), n, n < length ? conj(root(sum)) : Complex<T>{});
    }
  }

  size_t length;
  Buffer<ComplexVec<T>> plain;    // c[n]
  Buffer<ComplexVec<T>> shifted;  // c[n] exp(pi i n / 2L), for a shift of half a sample
};

// Convolves at most `inputs` values with conj c, to give L outputs.
template <class T>
class ChirpConvolution {
 public:
  ChirpConvolution(const Chirp<T>& chirp, size_t inputs)
      : inputs_(inputs),
        fft_(SignalFft<T>::next_supported(chirp.length + inputs)),
        response_(fft_.vectors()) {
    Buffer<ComplexVec<T>> kernel(fft_.vectors());
    for (size_t v = 0; v < kernel.size(); ++v) kernel[v] = ComplexVec<T>{};
    const T scale = 1 / T(fft_.size());
    for (size_t n = 0; n < chirp.length; ++n) {
      const ComplexVec<T>& c = chirp.plain[n / kLanes<T>];
      const Complex<T> value{c.re[n % kLanes<T>] * scale, -c.im[n % kLanes<T>] * scale};
      set_element(kernel.data(), n, value);
      if (n > 0 && n < inputs) set_element(kernel.data(), fft_.size() - n, value);
    }
    fft_(kernel.data(), kernel.size(), response_.data());
  }

  size_t inputs() const { return inputs_; }
  size_t work_vectors() const { return fft_.vectors(); }

  // Takes `count` vectors from `data`, and leaves there the *conjugate* of the convolution.
  void operator()(ComplexVec<T>* data, size_t count, ComplexVec<T>* work) const {
    fft_(data, count, work);
    for (size_t v = 0; v < fft_.vectors(); ++v) work[v] = conj(work[v] * response_[v]);
    fft_(work, fft_.vectors(), data);
  }

 private:
  size_t inputs_;
  SignalFft<T> fft_;
  Buffer<ComplexVec<T>> response_;
};

}  // namespace pdfast::PDFAST_ISA
