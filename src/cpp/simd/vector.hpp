// The widest vector of the instruction set being compiled, over GCC and Clang vector extensions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

#define PDFAST_INLINE inline __attribute__((always_inline))
#define PDFAST_UNROLL _Pragma("GCC unroll 32")

namespace pdfast::PDFAST_ISA {

using std::size_t;

#if defined(__AVX512F__)
constexpr size_t kVectorBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
constexpr size_t kVectorBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
constexpr size_t kVectorBytes = 16, kRegisters = 32;
#else
constexpr size_t kVectorBytes = 16, kRegisters = 16;
#endif

template <class T, size_t Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);
template <class T>
using Vec = typename VectorOf<T, kLanes<T>>::type;
template <class V>
using Scalar = std::decay_t<decltype(std::declval<V>()[0])>;

constexpr size_t ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
constexpr size_t round_up(size_t a, size_t multiple) { return ceil_div(a, multiple) * multiple; }

// min and max take scalars and vectors alike, and give b if either is NaN.
template <class V>
PDFAST_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <class V>
PDFAST_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

// GCC before 14 makes a comparison and a blend of the above.
#if defined(__AVX512F__)
PDFAST_INLINE Vec<float> min(Vec<float> a, Vec<float> b) { return _mm512_maskz_min_ps(-1, a, b); }
PDFAST_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm512_maskz_max_ps(-1, a, b); }
PDFAST_INLINE Vec<double> min(Vec<double> a, Vec<double> b) {
  return _mm512_maskz_min_pd(-1, a, b);
}
PDFAST_INLINE Vec<double> max(Vec<double> a, Vec<double> b) {
  return _mm512_maskz_max_pd(-1, a, b);
}
#elif defined(__AVX2__)
PDFAST_INLINE Vec<float> min(Vec<float> a, Vec<float> b) { return _mm256_min_ps(a, b); }
PDFAST_INLINE Vec<float> max(Vec<float> a, Vec<float> b) { return _mm256_max_ps(a, b); }
PDFAST_INLINE Vec<double> min(Vec<double> a, Vec<double> b) { return _mm256_min_pd(a, b); }
PDFAST_INLINE Vec<double> max(Vec<double> a, Vec<double> b) { return _mm256_max_pd(a, b); }
#endif

template <class V>
PDFAST_INLINE V abs(V a) {
  return max(a, -a);
}

template <class T>
PDFAST_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};
}

// 0, 1, 2, ...
template <class T>
PDFAST_INLINE Vec<T> lane_numbers() {
  Vec<T> numbers{};
  PDFAST_UNROLL
  for (size_t lane = 0; lane < kLanes<T>; ++lane) numbers[lane] = T(lane);
  return numbers;
}

// v, with 0 from lane `count` on.
template <class V>
PDFAST_INLINE V first_lanes(V v, size_t count) {
  return lane_numbers<Scalar<V>>() < Scalar<V>(count) ? v : V{};
}

template <class V>
PDFAST_INLINE double sum_lanes(V v) {
  double sum = 0;
  for (size_t lane = 0; lane < kLanes<Scalar<V>>; ++lane) sum += v[lane];
  return sum;
}

// Whether a comparison held in any lane.
template <class Mask>
PDFAST_INLINE bool any(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_epi8(__m256i(mask)) != 0;
#else
  const auto halves = Vec<std::uint64_t>(mask);
  return (halves[0] | halves[1]) != 0;
#endif
}

// A bit for each lane of 32 bits in which a comparison held.
PDFAST_INLINE unsigned lanes_where(Vec<std::int32_t> mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(__m512i(mask));
#elif defined(__AVX2__)
  return unsigned(_mm256_movemask_ps(__m256(mask)));
#else
  return unsigned((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

template <class T>
PDFAST_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

// For a vector that is used twice, which GCC would otherwise load for each use.
template <class T>
PDFAST_INLINE Vec<T> load_once(const T* from) {
  Vec<T> v = load(from);
#if defined(__AVX2__)
  asm("" : "+v"(v));
#endif
  return v;
}

// The two numbers at `from`, in every pair of lanes.
PDFAST_INLINE Vec<double> repeat_block(const double* from) {
#if defined(__AVX512F__)
  return _mm512_maskz_broadcast_f64x2(-1, _mm_loadu_pd(from));
#elif defined(__AVX2__)
  return _mm256_broadcast_pd(reinterpret_cast<const __m128d*>(from));
#else
  return load(from);
#endif
}

// Loads one vector's worth of adjacent Samples, converted to T.
template <class T, class Sample>
PDFAST_INLINE Vec<T> load_as(const char* from) {
  typename VectorOf<Sample, kLanes<T>>::type raw;
  __builtin_memcpy(&raw, from, sizeof raw);
  if constexpr (sizeof(Sample) < 4) {  // No instruction converts narrow integers directly.
    typename VectorOf<std::int32_t, kLanes<T>>::type widened;
    PDFAST_UNROLL  // GCC makes one instruction of this, and four of __builtin_convertvector.
        for (size_t lane = 0; lane < kLanes<T>; ++lane) widened[lane] = raw[lane];
    return __builtin_convertvector(widened, Vec<T>);
  } else {
    return __builtin_convertvector(raw, Vec<T>);
  }
}

// Stores the first `count` lanes, or all of them if there are no more.
template <class T>
PDFAST_INLINE void store(T* to, Vec<T> v, size_t count = kLanes<T>) {
  if (count >= kLanes<T>) {
    __builtin_memcpy(to, &v, sizeof v);
  } else {
    const Vec<T> spilled = v;  // Keeps v itself in a register on the usual path.
    __builtin_memcpy(to, &spilled, count * sizeof(T));
  }
}

}  // namespace pdfast::PDFAST_ISA
