// The one FFT that every kernel uses: in place, decimated in time, one signal a lane.
#pragma once

#include "fft/butterfly.hpp"

namespace pdfast::PDFAST_ISA {

// For sizes with no prime factor above 13. Write input n to data[slots()[n]]; output k is data[k].
template <class T>
class MixedRadixFft {
 public:
  static bool supports(size_t size) {
    for (const Radix& radix : kRadices) {
      while (size % radix.size == 0) size /= radix.size;
    }
    return size == 1;
  }

  static size_t next_supported(size_t size) {
    while (!supports(size)) ++size;
    return size;
  }

  MixedRadixFft() = default;

  explicit MixedRadixFft(size_t size) : slots_(size), twiddles_(size) {
    const UnitRoots<T> root(size);
    size_t span = 1, twiddle = 0;
    slots_[0] = 0;
    for (const Radix& radix : kRadices) {
      for (; size / span % radix.size == 0; span *= radix.size) {
        radices_[passes_++] = &radix;
        const size_t step = size / span / radix.size;
        for (size_t k = 0; k < span; ++k) {
          for (size_t j = 1; j < radix.size; ++j) twiddles_[twiddle++] = root(j * k * step);
        }
        // Input n * radix + j is input n of the j-th shorter transform.
        for (size_t n = span; n-- > 0;) {
          for (size_t j = radix.size; j-- > 0;) {
            slots_[n * radix.size + j] = std::uint32_t(slots_[n] + j * span);
          }
        }
      }
    }
  }

  size_t size() const { return slots_.size(); }
  const std::uint32_t* slots() const { return slots_.data(); }

  void operator()(ComplexVec<T>* data) const {
    for (size_t pass = 0, span = 1; pass < passes_; span *= radices_[pass++]->size) {
      radices_[pass]->combine(data, size(), span, twiddles_.data() + span - 1);
    }
  }

 private:
  // Combines each R adjacent transforms of length `span` into one.
  template <size_t R>
  static void combine(ComplexVec<T>* data, size_t size, size_t span, const Complex<T>* twiddles) {
    for (size_t start = 0; start < size; start += R * span) {
      combine_bin<R, false>(data + start, span, twiddles);
      for (size_t k = 1; k < span; ++k) {
        combine_bin<R, true>(data + start + k, span, twiddles + k * (R - 1));
      }
    }
  }

  template <size_t R, bool Twiddled>
  static PDFAST_INLINE void combine_bin(ComplexVec<T>* data, size_t span,
                                        const Complex<T>* twiddles) {
    ComplexVec<T> a[R];
    PDFAST_UNROLL
    for (size_t j = 0; j < R; ++j) {
      a[j] = {data[j * span].re, data[j * span].im};
      if (Twiddled && j > 0) a[j] = a[j] * twiddles[j - 1];
    }
    butterfly(a);
    PDFAST_UNROLL
    for (size_t j = 0; j < R; ++j) {
      data[j * span].re = a[j].re;
      data[j * span].im = a[j].im;
    }
  }

  struct Radix {
    size_t size;
    void (*combine)(ComplexVec<T>*, size_t, size_t, const Complex<T>*);
  };

  // In order of preference: a larger radix means fewer passes over the data.
  static constexpr Radix kRadices[] = {
      {13, combine<13>}, {11, combine<11>}, {10, combine<10>}, {8, combine<8>}, {7, combine<7>},
      {6, combine<6>},   {5, combine<5>},   {4, combine<4>},   {3, combine<3>}, {2, combine<2>}};

  Buffer<std::uint32_t> slots_;
  Buffer<Complex<T>> twiddles_;
  const Radix* radices_[32]{};
  size_t passes_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
