// The vectorised band-pass. A filter that feeds back cannot run along the lanes, so each lane takes
// its own part of the trace, and first runs over the samples before that part until it has settled.
#pragma once

#include "search/trace_kernels.hpp"

namespace pdfast::PDFAST_ISA {

// Two biquads in the transposed direct form. Their poles may lie too close to 1 for float32.
struct Biquads {
  // The states would otherwise sink into denormal numbers where the signal is still.
  static constexpr double kTrickle = 1e-200;

  Vec<double> rest, f1{}, f2{}, g1{}, g2{};

  PDFAST_INLINE Vec<double> step(Vec<double> x, const double* f, const double* g) {
    const Vec<double> u = (x - rest) + kTrickle, v = f[0] * u + f1;
    f1 = (f[1] * u + f2) - f[4] * v, f2 = f[2] * u - f[5] * v;
    const Vec<double> w = g[0] * v + g1;
    g1 = (g[1] * v + g2) - g[4] * w, g2 = (g[2] * v + kTrickle) - g[5] * w;
    return w;
  }
};

inline void biquads(const float* x, size_t count, size_t settling, const double* sections,
                    float* out) {
  constexpr size_t half = kLanes<double>;
  using Half = VectorOf<float, half>::type;
  double own[12];  // which the stores cannot change
  __builtin_memcpy(own, sections, sizeof own);
  // An odd number of vectors keeps the lanes' parts out of each other's cache sets.
  const size_t each = (ceil_div(count, kFloats * kFloats) | 1) * kFloats;
  const size_t run_in = round_up(settling, kFloats);
  x -= run_in;
  Biquads filters[2];
  for (size_t lane = 0; lane < kFloats; ++lane)
    filters[lane / half].rest[lane % half] = x[lane * each];

  for (size_t n = 0; n < run_in + each; n += kFloats) {
    Vec<float> square[kFloats];
    PDFAST_UNROLL
    for (size_t lane = 0; lane < kFloats; ++lane) square[lane] = load(x + lane * each + n);
    transpose(square);
    PDFAST_UNROLL
    for (size_t i = 0; i < 2 * kFloats; ++i) {
      char* const at = reinterpret_cast<char*>(square) + i * sizeof(Half);
      const Vec<double> w = filters[i % 2].step(load_as<double, float>(at), own, own + 6);
      const Half rounded = __builtin_convertvector(w, Half);
      __builtin_memcpy(at, &rounded, sizeof rounded);
    }
    if (n < run_in) continue;
    transpose(square);
    PDFAST_UNROLL
    for (size_t lane = 0; lane < kFloats; ++lane)
      store(out + lane * each + (n - run_in), square[lane]);
  }
}

constexpr MeterKernels kMeterKernels{biquads};

}  // namespace pdfast::PDFAST_ISA
