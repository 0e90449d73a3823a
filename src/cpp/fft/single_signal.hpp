// The DFT of one signal laid along the lanes. With W lanes and N = W M,
//   X[W m + l] = sum_n w_M^(n m) w_N^(n l) sum_j x[n + M j] w_W^(j l),
// so that lane l runs an ordinary batched FFT of size M.
#pragma once

#include "fft/mixed_radix.hpp"
#include "simd/shuffle.hpp"

namespace pdfast::PDFAST_ISA {

// Sizes are multiples of this: lanes squared on the widest instruction set, and the same on the
// others so that all work on the same grids.
constexpr size_t kSignalFftGranule = 256;

template <class T>
class SignalFft {
 public:
  static size_t next_supported(size_t size) {
    return MixedRadixFft<T>::next_supported(ceil_div(size, kSignalFftGranule)) * kSignalFftGranule;
  }

  SignalFft() = default;

  explicit SignalFft(size_t size) : fft_(size / lanes), twiddles_(size / lanes) {
    const UnitRoots<T> root(size);
    for (size_t n = 0; n < vectors(); ++n) {
      for (size_t l = 0; l < lanes; ++l) set_element(twiddles_.data(), n * lanes + l, root(n * l));
    }
  }

  size_t vectors() const { return fft_.size(); }
  size_t size() const { return vectors() * lanes; }

  // The input is the first `count` vectors of `input`, then zeros. The output may not overlap it.
  void operator()(const ComplexVec<T>* input, size_t count, ComplexVec<T>* output) const {
    const std::uint32_t* slots = fft_.slots();
    const size_t squares = vectors() / lanes;
    for (size_t square = 0; square < squares; ++square) {
      ComplexVec<T> a[lanes];
      PDFAST_UNROLL
      for (size_t j = 0; j < lanes; ++j) {
        const size_t at = square + j * squares;
        a[j] = at < count ? ComplexVec<T>{input[at].re, input[at].im} : ComplexVec<T>{};
      }
      butterfly(a);
      Vec<T> re[lanes], im[lanes];
      PDFAST_UNROLL
      for (size_t l = 0; l < lanes; ++l) re[l] = a[l].re, im[l] = a[l].im;
      transpose(re);
      transpose(im);
      PDFAST_UNROLL
      for (size_t i = 0; i < lanes; ++i) {
        const size_t n = square * lanes + i;
        output[slots[n]] = ComplexVec<T>{re[i], im[i]} * twiddles_[n];
      }
    }
    fft_(output);
  }

 private:
  static constexpr size_t lanes = kLanes<T>;

  MixedRadixFft<T> fft_;
  Buffer<ComplexVec<T>> twiddles_;
};

}  // namespace pdfast::PDFAST_ISA
