// The vectorised steps of the search for pulses. Time lies along the lanes.
#pragma once

#include "fft/single_signal.hpp"
#include "search/trace_kernels.hpp"

namespace pdfast::PDFAST_ISA {

// Every other lane of a followed by b.
template <size_t Odd>
struct EveryOther {
  static constexpr int source(size_t lane, size_t) { return int(2 * lane + Odd); }
};

// The same within each 16 bytes, which is the only cheap way with AVX2. `in_order` completes it.
template <size_t Odd>
struct EveryOtherByHalves {
  static constexpr int source(size_t lane, size_t lanes) {
    return int(lane / 4 * 4 + lane % 2 * 2 + Odd + (lane & 2 ? lanes : 0));
  }
};

struct MiddlesExchanged {
  static constexpr int source(size_t lane, size_t) { return int(lane % 2 * 2 + lane % 4 / 2); }
};

template <size_t Odd>
PDFAST_INLINE Vec<float> every_other(Vec<float> a, Vec<float> b) {
  return shuffle<std::conditional_t<kFloats == 8, EveryOtherByHalves<Odd>, EveryOther<Odd>>>(a, b);
}

PDFAST_INLINE Vec<float> in_order(Vec<float> v) {
  if constexpr (kFloats != 8) return v;
  return Vec<float>(shuffle<MiddlesExchanged>(Vec<double>(v), Vec<double>(v)));
}

// Lane i combines the values from i * Run on. `get` gives the vector of values at a place.
template <size_t Run, class Get, class Combine>
PDFAST_INLINE Vec<float> pooled(size_t at, const Get& get, const Combine& combine) {
  if constexpr (Run == 1) {
    return get(at);
  } else if constexpr (Run > kFloats) {  // Long runs are first folded into one vector each.
    const auto folded = [&](size_t place) {
      const size_t first = at + (place - at) * (Run / kFloats);
      Vec<float> v = get(first);
      PDFAST_UNROLL
      for (size_t i = kFloats; i < Run; i += kFloats) v = combine(v, get(first + i));
      return v;
    };
    return pooled<kFloats>(at, folded, combine);
  } else {
    const Vec<float> a = pooled<Run / 2>(at, get, combine);
    const Vec<float> b = pooled<Run / 2>(at + Run / 2 * kFloats, get, combine);
    return in_order(combine(every_other<0>(a, b), every_other<1>(a, b)));
  }
}

template <size_t Run = kCell>
void run_maxima(const float* x, size_t run, size_t count, float* out) {
  if constexpr (Run > 1) {
    if (run < Run) return run_maxima<Run / 2>(x, run, count, out);
  }
  const auto size = [=](size_t n) { return magnitude(load(x + n)); };
  const auto larger = [](Vec<float> a, Vec<float> b) { return max(a, b); };
  for (size_t i = 0; i < count; i += kFloats) store(out + i, pooled<Run>(i * Run, size, larger));
}

inline void block_measures(const float* x, size_t count, float* means, float* bends) {
  const auto value = [=](size_t n) { return load(x + n); };
  const auto bend = [=](size_t n) {
    const Vec<float> here = load_once(x + n);
    return magnitude((load(x + n + 1) - here) - (here - load(x + n - 1)));
  };
  const auto sum = [](Vec<float> a, Vec<float> b) { return a + b; };
  const auto larger = [](Vec<float> a, Vec<float> b) { return max(a, b); };
  for (size_t i = 0; i < count; i += kFloats) {
    store(means + i, pooled<kBlock>(i * kBlock, value, sum) / float(kBlock));
    store(bends + i, pooled<kBlock>(i * kBlock, bend, larger));
  }
}

inline void subtract_cubic(float* x, size_t count, const float* c) {
  const float c0 = c[0], c1 = c[1], c2 = c[2], c3 = c[3];
  Vec<float> t = lane_numbers<float>();
  for (size_t n = 0; n < count; n += kFloats, t += float(kFloats)) {
    store(x + n, (load(x + n) - c0) - t * (c1 + t * (c2 + t * c3)));
  }
}

// The even and odd samples are parted first, so that only the results that are kept are worked out.
// The terms that lie equally far along are summed before they are moved into place.
inline void halve(const float* x, size_t count, float* out) {
  Vec<float> terms[5][2];
  const auto part = [&](const float* from) {
    const Vec<float> a = load_once(from), b = load_once(from + kFloats);
    const Vec<float> even = in_order(every_other<0>(a, b)), odd = in_order(every_other<1>(a, b));
    const Vec<float> outer = 8.f / 256 * odd, inner = 56.f / 256 * odd;
    terms[0][1] = 1.f / 256 * even + outer, terms[1][1] = 28.f / 256 * even + inner;
    terms[2][1] = 70.f / 256 * even + inner, terms[3][1] = 28.f / 256 * even + outer;
    terms[4][1] = even;
  };
  part(x - 4);
  for (size_t i = 0; i < count; i += kFloats) {
    PDFAST_UNROLL
    for (size_t j = 0; j < 5; ++j) terms[j][0] = terms[j][1];
    part(x - 4 + 2 * (i + kFloats));
    store(out + i, (terms[0][0] + 1.f / 256 * shifted<4>(terms[4]) + shifted<1>(terms[1])) +
                       (shifted<2>(terms[2]) + shifted<3>(terms[3])));
  }
}

inline void correlate(const float* x, const float* taps, size_t tap_count, size_t count,
                      float* out) {
  constexpr size_t group = kTraceSlack / 2 / kFloats;
  for (size_t n = 0; n < count; n += group * kFloats) {
    Vec<float> sums[group]{};
    for (size_t j = 0; j < tap_count; ++j) {
      PDFAST_UNROLL
      for (size_t g = 0; g < group; ++g) sums[g] += taps[j] * load(x + n + j + g * kFloats);
    }
    PDFAST_UNROLL
    for (size_t g = 0; g < group; ++g) store(out + n + g * kFloats, sums[g]);
  }
}

// Two real signals go through one complex transform, as its real and imaginary parts.
struct PairFft : FftPlan {
  explicit PairFft(size_t size) : fft(size), spectrum(size / kFloats), result(size / kFloats) {}

  static FftPlan* make(size_t size) { return new PairFft(size); }
  static void destroy(FftPlan* plan) { delete static_cast<PairFft*>(plan); }

  static PDFAST_INLINE auto pair(const float* a, const float* b) {
    return
        [=](size_t i) { return ComplexVec<float>{load(a + i * kFloats), load(b + i * kFloats)}; };
  }

  static void transform(FftPlan& plan, const float* a, const float* b, float* re, float* im) {
    PairFft& self = static_cast<PairFft&>(plan);
    self.fft.transform(pair(a, b), self.spectrum.data());
    for (size_t i = 0; i < self.fft.vectors(); ++i) {
      store(re + i * kFloats, self.spectrum[i].re);
      store(im + i * kFloats, self.spectrum[i].im);
    }
  }

  static void add_power(FftPlan& plan, const float* a, const float* b, const float* gains,
                        float* sum) {
    PairFft& self = static_cast<PairFft&>(plan);
    const Vec<float>* taper = self.hann();
    const auto tapered = [=, first = gains[0], second = gains[1]](size_t i) {
      return ComplexVec<float>{load(a + i * kFloats) * first * taper[i],
                               load(b + i * kFloats) * second * taper[i]};
    };
    self.fft.transform(tapered, self.spectrum.data());
    for (size_t i = 0; i < self.fft.vectors(); ++i) {
      const ComplexVec<float>& z = self.spectrum[i];
      store(sum + i * kFloats, load(sum + i * kFloats) + z.re * z.re + z.im * z.im);
    }
  }

  const Vec<float>* hann() {
    if (taper.size() == 0) {
      taper = Buffer<Vec<float>>(fft.vectors());
      const UnitRoots<double> root(2 * fft.size());
      for (size_t n = 0; n < fft.size(); ++n) {
        taper[n / kFloats][n % kFloats] = float(0.5 - 0.5 * root(2 * n + 1).re);
      }
    }
    return taper.data();
  }

  // By overlap and save. The inverse transform is the forward one with the parts exchanged.
  static void convolve(FftPlan& plan, const float* x, size_t count, const float* gain, size_t reach,
                       float* out) {
    PairFft& self = static_cast<PairFft&>(plan);
    const size_t hop = self.fft.size() - 2 * reach;
    const ComplexVec<float>* spectrum = self.spectrum.data();
    const auto filtered = [=](size_t i) {
      return scaled(ComplexVec<float>{spectrum[i].im, spectrum[i].re}, load(gain + i * kFloats));
    };
    for (size_t n = 0; n < count; n += 2 * hop) {
      self.fft.transform(pair(x + n - reach, x + n - reach + hop), self.spectrum.data());
      self.fft.transform(filtered, self.result.data());
      const ComplexVec<float>* whole = self.result.data() + reach / kFloats;
      for (size_t i = 0; i < hop / kFloats; ++i) {
        store(out + n + i * kFloats, whole[i].im);
        store(out + n + hop + i * kFloats, whole[i].re);
      }
    }
  }

  SignalFft<float> fft;
  Buffer<ComplexVec<float>> spectrum, result;
  Buffer<Vec<float>> taper;
};

constexpr SearchKernels kSearchKernels{
    run_maxima<>,       block_measures,   subtract_cubic,   halve,
    correlate,          PairFft::make,    PairFft::destroy, PairFft::transform,
    PairFft::add_power, PairFft::convolve};

}  // namespace pdfast::PDFAST_ISA
