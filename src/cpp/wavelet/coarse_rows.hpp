// Rows of long scales. Such a row varies slowly, so a short FFT gives it on a grid over
// the period 2L, and a Kaiser-Bessel kernel interpolates that onto the samples:
//   kernel(d) = I0(beta sqrt(1 - (d / r)^2)) for |d| < r steps,
//   whose spectrum is 2r sinh(y) / y, with y = sqrt(beta^2 - (r w)^2).
// The row's terms are divided by that spectrum first, so the only error is the kernel's aliasing.
#pragma once

#include "wavelet/cosine_series.hpp"
#include "wavelet/row_output.hpp"

namespace pdfast::PDFAST_ISA {

// I0(beta sqrt t) / exp(beta) is the sum of t^n (beta / 2)^2n / n!^2 / exp(beta).
template <class T>
struct KaiserSeries {
  static constexpr size_t terms = WaveletAccuracy<T>::kaiser_terms;
  static constexpr long double beta = WaveletAccuracy<T>::kaiser_beta;
  T coefficient[terms]{};

  constexpr KaiserSeries() {
    long double exponential = 0, term = 1;
    for (int n = 0; n < 150; term *= beta / ++n) exponential += term;
    term = 1 / exponential;
    for (size_t n = 0; n < terms; ++n) {
      coefficient[n] = T(term);
      term *= beta * beta / double(4 * (n + 1) * (n + 1));
    }
  }
};

// What the rows on one grid share.
template <class T>
class InterpolationGrid {
 public:
  using V = Vec<T>;
  static constexpr size_t kRows = 5;  // worked at once: half an octave, in ten registers

  // The points of the sparsest grid that serves this scale, or 0 if none does.
  static size_t points_for(double scale, size_t length) {
    const double period = 2 * double(length), needed = kInterpolationStepsPerScale * period / scale;
    size_t points = 0;
    for (size_t more = kSignalFftGranule; double(more) <= WaveletAccuracy<T>::densest_grid * period;
         more *= 2) {
      points = more;
    }
    constexpr size_t ratio = WaveletAccuracy<T>::grid_ratio;
    while (points / ratio >= kSignalFftGranule && double(points / ratio) >= needed) points /= ratio;
    return double(points) >= needed ? points : 0;
  }

  InterpolationGrid() = default;

  InterpolationGrid(size_t points, size_t length)
      : fft_(points),
        length_(length),
        density_(double(points) / double(2 * length)),
        taps_(size_t(2 * kReach + (lanes - 1) * density_) + 1),
        gain_(points / 2 / lanes) {
    constexpr T beta = WaveletAccuracy<T>::kaiser_beta;
    for (size_t v = 0; v < gain_.size(); ++v) {
      const V rw = (lane_numbers<T>() + T(v * lanes)) * T(kReach * 2 * kPi / double(points));
      V y = beta * beta - rw * rw;
      for (size_t lane = 0; lane < lanes; ++lane) y[lane] = T(__builtin_sqrt(y[lane]));
      gain_[v] = y / (T(kReach) * exp(-rw * rw / (beta + y)));
    }
    if (length <= kLongestKeptTransform) {
      weights_ = Buffer<V>(2 * taps_ * round_up(length, kInterpolationBlock) / lanes);
      set_weights(0, length, weights_.data());
    }
  }

  // Writes `count` rows from `first` on.
  void write_rows(const CosineSeries<T>& series, const double* scales, size_t first, size_t count,
                  const RowOutput<T>& output) const {
    const size_t stride = 2 * round_up(first_point(length_ - 1) + taps_, lanes);
    Buffer<T> grids(round_up(count, kRows) * stride);
    Buffer<ComplexVec<T>> terms(fft_.vectors()), values(fft_.vectors());
    for (size_t i = 0; i < count; ++i) {
      transform(series, scales[first + i], terms.data(), values.data());
      lay_out(values.data(), T(series.rms()), &grids[i * stride], stride);
    }
    for (size_t i = count * stride; i < grids.size(); ++i) grids[i] = 0;

    Buffer<V> block(2 * taps_ * kInterpolationBlock / lanes);
    for (size_t start = 0; start < length_; start += kInterpolationBlock) {
      const size_t end = min(start + kInterpolationBlock, length_);
      const V* weights = weights_.size() ? &weights_[2 * taps_ * start / lanes] : block.data();
      if (weights_.size() == 0) set_weights(start, end, block.data());
      for (size_t i = 0; i < count; i += kRows) {
        interpolate(&grids[i * stride], stride, weights, start, end, first + i, count - i, output);
      }
    }
  }

 private:
  static constexpr size_t lanes = kLanes<T>;
  static constexpr double kReach = WaveletAccuracy<T>::kaiser_reach;
  static constexpr size_t kMargin = round_up(size_t(kReach) + 1, lanes);  // before point 0

  double position(size_t n) const { return (double(std::int64_t(n)) + 0.5) * density_ + kMargin; }
  size_t first_point(size_t n) const { return size_t(std::int64_t(position(n) - kReach) + 1); }

  // In whole numbers, since the difference of two positions would lose the last digits.
  double past_first_point(size_t n) const {
    const auto parts =
        std::int64_t((2 * n + 1) * fft_.size() - (first_point(n) - kMargin) * 4 * length_);
    return double(parts) / double(4 * length_);
  }

  // The terms are real, so the row is the conjugate of their forward transform.
  void transform(const CosineSeries<T>& series, double scale, ComplexVec<T>* terms,
                 ComplexVec<T>* values) const {
    const size_t bins = morlet_bins<T>(scale, length_);
    for_each_morlet<T>(scale, length_, bins, [&](size_t v, V wavelet) {
      terms[v] = {series[v] * wavelet * gain_[v], V{}};
    });
    fft_(terms, ceil_div(bins, lanes), values);
  }

  // As (re, im) pairs, from point -kMargin of the periodic grid on.
  void lay_out(const ComplexVec<T>* values, T rms, T* grid, size_t size) const {
    const size_t period = fft_.vectors();
    for (size_t i = 0, at = period - kMargin / lanes; i < size; i += 2 * lanes, ++at) {
      if (at == period) at = 0;
      const V re = values[at].re * rms, im = values[at].im * -rms;
      store(grid + i, shuffle<Interleave<0, lanes>>(re, im));
      store(grid + i + lanes, shuffle<Interleave<1, lanes>>(re, im));
    }
  }

  // Each weight stands twice, for the two parts of a pair. Many sums advance in step, because
  // one alone would wait on the multiplier's latency.
  void set_weights(size_t start, size_t end, V* weights) const {
    constexpr KaiserSeries<T> series;
    constexpr size_t step = 4;
    const V offsets = lane_numbers<T>() * T(density_);
    for (size_t n = start; n < end; n += step * lanes, weights += step * 2 * taps_) {
      V distance[step];
      for (size_t i = 0; i < step; ++i) {
        const size_t at = n + i * lanes;
        distance[i] = offsets + T(past_first_point(at) - kReach);
      }
      for (size_t tap = 0; tap < taps_; ++tap) {
        V t[step], square[step], even[step], odd[step];
        PDFAST_UNROLL
        for (size_t i = 0; i < step; ++i) {
          const V d = distance[i] + (T(kReach) - T(int(tap)));
          t[i] = 1 - d * d * T(1 / (kReach * kReach));
          square[i] = t[i] * t[i];
          even[i] = splat(series.coefficient[series.terms - 2]);
          odd[i] = splat(series.coefficient[series.terms - 1]);
        }
        PDFAST_UNROLL
        for (int power = series.terms - 4; power >= 0; power -= 2) {
          PDFAST_UNROLL
          for (size_t i = 0; i < step; ++i) {
            even[i] = even[i] * square[i] + series.coefficient[power];
            odd[i] = odd[i] * square[i] + series.coefficient[power + 1];
          }
        }
        PDFAST_UNROLL
        for (size_t i = 0; i < step; ++i) {
          const V weight = t[i] > 0 ? odd[i] * t[i] + even[i] : V{};
          weights[2 * (i * taps_ + tap)] = shuffle<Interleave<0, lanes>>(weight, weight);
          weights[2 * (i * taps_ + tap) + 1] = shuffle<Interleave<1, lanes>>(weight, weight);
        }
      }
    }
  }

  // Every pair of lanes holds the pair at `point`.
  static PDFAST_INLINE V repeat_pair(const T* point) {
    if constexpr (sizeof(T) == 4) {
      std::uint64_t pair;
      __builtin_memcpy(&pair, point, sizeof pair);
      return V(pair + Vec<std::uint64_t>{});
    } else {
      return repeat_block(point);
    }
  }

  __attribute__((noinline)) void interpolate(const T* grids, size_t stride, const V* weights,
                                             size_t start, size_t end, size_t row, size_t rows,
                                             const RowOutput<T> output) const {
    for (size_t n = start, taps = taps_; n < end; n += lanes) {
      V early[kRows]{}, late[kRows]{};
      const T* point = grids + 2 * first_point(n);
      for (const V* last = weights + 2 * taps; weights != last; weights += 2, point += 2) {
        PDFAST_UNROLL
        for (size_t i = 0; i < kRows; ++i) {
          const V pair = repeat_pair(point + i * stride);
          early[i] += weights[0] * pair;
          late[i] += weights[1] * pair;
        }
      }
      PDFAST_UNROLL
      for (size_t i = 0; i < kRows; ++i) {
        if (i < rows) output.put_pairs(row + i, n, early[i], late[i]);
      }
    }
  }

  SignalFft<T> fft_;
  size_t length_ = 0;
  double density_ = 0;  // grid points a sample
  size_t taps_ = 0;     // points that one vector of samples reads
  Buffer<V> gain_;
  Buffer<V> weights_;  // of every sample, for a short record
};

}  // namespace pdfast::PDFAST_ISA
