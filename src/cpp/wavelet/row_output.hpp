// Where the rows of a transform go, as (re, im) pairs.
#pragma once

#include "fft/complex.hpp"
#include "simd/shuffle.hpp"

namespace pdfast::PDFAST_ISA {

// Within each pair of lanes, takes lane `Even` and then lane `Odd`.
template <size_t Even, size_t Odd>
struct WithinPairs {
  static constexpr int source(size_t lane, size_t) {
    return int(lane / 2 * 2 + (lane % 2 ? Odd : Even));
  }
};

template <class T>
struct RowOutput {
  // Takes one vector's width of samples from sample n on, as two vectors of pairs.
  PDFAST_INLINE void put_pairs(size_t row, size_t n, Vec<T> early, Vec<T> late) const {
    T* to = coefficients + 2 * (row * length + n);
    if (!cross && n + kLanes<T> <= length) {
      store(to, early);
      store(to + kLanes<T>, late);
    } else {
      merge(to, 2 * (length - n), early, late);
    }
  }

  PDFAST_INLINE void put(size_t row, size_t n, ComplexVec<T> z) const {
    put_pairs(row, n, shuffle<Interleave<0, kLanes<T>>>(z.re, z.im),
              shuffle<Interleave<1, kLanes<T>>>(z.re, z.im));
  }

  T* coefficients;
  size_t length;
  bool cross;  // What is there already is multiplied by the conjugate of what is put.

 private:
  __attribute__((noinline)) void merge(T* to, size_t room, Vec<T> early, Vec<T> late) const {
    merge_vector(to, room, early);
    if (room > kLanes<T>) merge_vector(to + kLanes<T>, room - kLanes<T>, late);
  }

  PDFAST_INLINE void merge_vector(T* to, size_t room, Vec<T> b) const {
    if (!cross) return store(to, b, room);
    T tail[kLanes<T>]{};
    if (room < kLanes<T>) __builtin_memcpy(tail, to, room * sizeof(T));
    const Vec<T> a = load(room < kLanes<T> ? tail : to);
    const Vec<T> signs = shuffle<Interleave<0, 2>>(splat(T(1)), splat(T(-1)));
    const Vec<T> re = shuffle<WithinPairs<0, 0>>(b, b), im = shuffle<WithinPairs<1, 1>>(b, b);
    store(to, a * re + shuffle<WithinPairs<1, 0>>(a, a) * (im * signs), room);
  }
};

}  // namespace pdfast::PDFAST_ISA
