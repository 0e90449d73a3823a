// A DFT of any size, one signal a lane. Sizes with a large prime factor go by Bluestein's identity:
// with c[n] = exp(-pi i n^2 / N), X[k] = c[k] sum_n x[n] c[n] conj c[k - n], a convolution.
#pragma once

#include "fft/mixed_radix.hpp"

namespace pdfast::PDFAST_ISA {

// Write input n to data[slots()[n]]; output k is data[k]. `data` holds work_size() elements.
template <class T>
class AnySizeFft {
 public:
  explicit AnySizeFft(size_t size)
      : size_(size),
        fft_(MixedRadixFft<T>::supports(size) ? size : MixedRadixFft<T>::next_supported(2 * size)) {
    if (direct()) return;
    const size_t padded = fft_.size();
    const UnitRoots<T> root(2 * size);
    chirp_ = Buffer<Complex<T>>(size);
    Buffer<ComplexVec<T>> kernel(padded);
    for (size_t n = 0; n < padded; ++n) kernel[n] = ComplexVec<T>{};
    for (size_t n = 0; n < size; ++n) {
      chirp_[n] = root(n * n % (2 * size));
      const ComplexVec<T> value{splat(chirp_[n].re), splat(-chirp_[n].im)};
      kernel[slots()[n]] = kernel[slots()[(padded - n) % padded]] = value;
    }
    fft_(kernel.data());
    response_ = Buffer<Complex<T>>(padded);
    for (size_t k = 0; k < padded; ++k) {
      response_[k] = {kernel[k].re[0] / T(padded), kernel[k].im[0] / T(padded)};
    }
  }

  size_t size() const { return size_; }
  size_t work_size() const { return direct() ? size_ : 2 * fft_.size(); }
  const std::uint32_t* slots() const { return fft_.slots(); }

  void operator()(ComplexVec<T>* data) const {
    if (direct()) return fft_(data);
    const size_t padded = fft_.size();
    const std::uint32_t* slot = slots();
    for (size_t n = 0; n < size_; ++n) data[slot[n]] = data[slot[n]] * chirp_[n];
    for (size_t n = size_; n < padded; ++n) data[slot[n]] = ComplexVec<T>{};
    fft_(data);
    // The inverse transform is the conjugate of the transform of the conjugate.
    ComplexVec<T>* product = data + padded;
    for (size_t k = 0; k < padded; ++k) product[slot[k]] = conj(data[k] * response_[k]);
    fft_(product);
    for (size_t k = 0; k < size_; ++k) data[k] = conj(product[k]) * chirp_[k];
  }

 private:
  bool direct() const { return fft_.size() == size_; }

  size_t size_;
  MixedRadixFft<T> fft_;
  Buffer<Complex<T>> chirp_, response_;
};

}  // namespace pdfast::PDFAST_ISA
