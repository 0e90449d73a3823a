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
  // The factors 11 and 13 cost more than the padding that they would save.
  static size_t next_supported(size_t size) {
    size_t granules = ceil_div(size, kSignalFftGranule);
    while (!MixedRadixFft<T>::supports(granules) || granules % 11 == 0 || granules % 13 == 0)
      ++granules;
    return granules * kSignalFftGranule;
  }

  SignalFft() = default;

  explicit SignalFft(size_t size) : fft_(size / lanes), twiddles_(size / lanes) {
    // w^(n l) = w^(first l) w^(i l) for n = first + i, multiplied in float64.
    const UnitRoots<double> root(size);
    struct Powers {
      double re[lanes], im[lanes];
    };
    const auto powers = [&](size_t n) {
      Powers w;
      for (size_t l = 0; l < lanes; ++l) {
        const Complex<double> value = root(n * l);
        w.re[l] = value.re, w.im[l] = value.im;
      }
      return w;
    };
    Powers fine[lanes];
    for (size_t i = 0; i < lanes; ++i) fine[i] = powers(i);
    for (size_t first = 0; first < vectors(); first += lanes) {
      const Powers coarse = powers(first);
      _Pragma("GCC unroll 1") for (size_t i = 0; i < lanes; ++i) {
        T re[lanes], im[lanes];
        for (size_t l = 0; l < lanes; ++l) {
          re[l] = T(coarse.re[l] * fine[i].re[l] - coarse.im[l] * fine[i].im[l]);
          im[l] = T(coarse.re[l] * fine[i].im[l] + coarse.im[l] * fine[i].re[l]);
        }
        twiddles_[first + i] = {load(re), load(im)};
      }
    }
  }

  size_t vectors() const { return fft_.size(); }
  size_t size() const { return vectors() * lanes; }

  // The input is the first `count` vectors of `input`, then zeros. The output may not overlap it.
  void operator()(const ComplexVec<T>* input, size_t count, ComplexVec<T>* output) const {
    transform(
        [=](size_t at) {
          return at < count ? ComplexVec<T>{input[at].re, input[at].im} : ComplexVec<T>{};
        },
        output);
  }

  // `input` gives the vector at each place.
  template <class Input>
  void transform(Input input, ComplexVec<T>* output) const {
    const std::uint32_t* slots = fft_.slots();
    const size_t squares = vectors() / lanes;
    for (size_t square = 0; square < squares; ++square) {
      ComplexVec<T> a[lanes];
      PDFAST_UNROLL
      for (size_t j = 0; j < lanes; ++j) a[j] = input(square + j * squares);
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
