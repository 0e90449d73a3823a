// The vectorised band-pass. A filter that feeds back cannot run along the lanes, so each lane takes
// its own part of the trace, and first runs over the samples before that part until it has settled.
#pragma once

#include "search/trace_kernels.hpp"

namespace pdfast::PDFAST_ISA {

// One section: y[n] = (x[n] - x[n - 2]) - a1 y[n - 1] - a2 y[n - 2]. It is worked through the step
// of y, since a1 and a2 lie too close to -2 and 1 for float32, and 1 + a1 + a2 does not.
struct Resonator {
  float damping, stiffness;  // a2, and 1 + a1 + a2
  Vec<float> y{}, step{};

  // Takes x[n] - x[n - 2], and gives y[n] - y[n - 2].
  PDFAST_INLINE Vec<float> next(Vec<float> change) {
    const Vec<float> last = step;
    step = (damping * step + change) - stiffness * y, y += step;
    return step + last;
  }
};

inline void band_pass(const float* x, size_t count, size_t settling, const double* sections,
                      float* out) {
  // Where the signal is still, the first keeps the states out of the denormal numbers, and the
  // second rounds it away again.
  constexpr float kTrickle = 1e-30f, kRounding = 1e-20f;
  const auto resonator = [](const double* s) {
    return Resonator{float(s[5]), float(1 + s[4] + s[5])};
  };
  Resonator first = resonator(sections), second = resonator(sections + 6);
  const float gain = float(sections[0] * sections[6]);
  // An odd number of vectors keeps the lanes' parts out of each other's cache sets.
  const size_t each = (ceil_div(count, kFloats * kFloats) | 1) * kFloats;
  const size_t run_in = round_up(settling, kFloats);
  x -= run_in;
  Vec<float> last{};
  for (size_t lane = 0; lane < kFloats; ++lane) last[lane] = x[lane * each];
  Vec<float> earlier = last;

  for (size_t n = 0; n < run_in + each; n += kFloats) {
    Vec<float> square[kFloats];
    PDFAST_UNROLL
    for (size_t lane = 0; lane < kFloats; ++lane) square[lane] = load(x + lane * each + n);
    transpose(square);
    PDFAST_UNROLL
    for (size_t i = 0; i < kFloats; ++i) {
      const float trickle = i % 2 ? kTrickle : -kTrickle;
      second.next(first.next(square[i] - earlier + trickle) + trickle);
      earlier = last, last = square[i];
      square[i] = (gain * second.y + kRounding) - kRounding;
    }
    if (n < run_in) continue;
    transpose(square);
    PDFAST_UNROLL
    for (size_t lane = 0; lane < kFloats; ++lane)
      store(out + lane * each + (n - run_in), square[lane]);
  }
}

inline void cell_peaks(const float* x, size_t cell, size_t count, float* out) {
  for (size_t first = 0; first < count; first += kFloats) {
    Vec<float> most[kFloats];
    PDFAST_UNROLL
    for (size_t i = 0; i < kFloats; ++i) {
      const float* from = x + min(first + i, count - 1) * cell;
      const size_t whole = (cell - 1) / kFloats * kFloats;
      most[i] = first_lanes(magnitude(load(from + whole)), cell - whole);
      for (size_t n = 0; n < whole; n += kFloats) most[i] = max(magnitude(load(from + n)), most[i]);
    }
    transpose(most);
    PDFAST_UNROLL
    for (size_t i = 1; i < kFloats; ++i) most[0] = max(most[i], most[0]);
    store(out + first, most[0], count - first);
  }
}

inline void to_counts(const float* x, size_t count, float gain, std::int16_t* out) {
  constexpr float kMost = 32767, kRounding = 0x1.8p23f;
  for (size_t n = 0; n < count; n += kFloats) {
    const Vec<float> v = min(max(gain * load(x + n), splat(-kMost)), splat(kMost));
    const auto whole = __builtin_convertvector((v + kRounding) - kRounding, Vec<std::int32_t>);
    const auto narrow = __builtin_convertvector(whole, VectorOf<std::int16_t, kFloats>::type);
    n + kFloats <= count ? __builtin_memcpy(out + n, &narrow, sizeof narrow)
                         : __builtin_memcpy(out + n, &narrow, (count - n) * sizeof *out);
  }
}

constexpr MeterKernels kMeterKernels{band_pass, cell_peaks, to_counts};

}  // namespace pdfast::PDFAST_ISA
