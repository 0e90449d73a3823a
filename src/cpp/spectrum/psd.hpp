// The one-sided power spectrum of a pulse without its mean, scaled to sum 1. One pulse a lane.
#pragma once

#include "fft/any_size.hpp"
#include "simd/prefetch.hpp"
#include "spectrum/batch.hpp"
#include "spectrum/pulse_lanes.hpp"

namespace pdfast::PDFAST_ISA {

constexpr double kOperationsPerSpectrumSample = 40;

// A pulse of even length goes through a complex FFT of half the length: z[n] = x[2n] + i x[2n+1].
template <class T>
struct PsdPlan {
  explicit PsdPlan(size_t length)
      : length(length),
        bins(length / 2 + 1),
        packed(length % 2 == 0),
        fft(packed ? length / 2 : length),
        twiddles(length / 4 + 1) {
    const UnitRoots<T> root(length);
    for (size_t k = 0; k < twiddles.size(); ++k) twiddles[k] = root(k);
  }

  size_t length, bins;
  bool packed;
  AnySizeFft<T> fft;
  Buffer<Complex<T>> twiddles;
};

// One thread's working memory.
template <class T>
class Periodogram {
 public:
  explicit Periodogram(const PsdPlan<T>& plan)
      : plan_(plan), lanes_(plan.length), data_(plan.fft.work_size()), power_(plan.bins) {}

  // Works on the pulses from `first` on. What it gives is valid until the next call.
  StandardPulses<T> analyse(const Samples& pulses, size_t first, Prefetch output = {}) {
    Prefetch next = Prefetch::rows(pulses, first + kLanes<T>, kLanes<T>);
    const StandardPulses<T> x = lanes_.load(pulses, first);
    ComplexVec<T>* z = data_.data();
    const size_t size = plan_.fft.size();
    const std::uint32_t* slots = plan_.fft.slots();
    if (plan_.packed) {
      for (size_t n = 0; n < size; ++n, next.advance()) {
        z[slots[n]] = ComplexVec<T>{x[2 * n], x[2 * n + 1]};
      }
    } else {
      for (size_t n = 0; n < size; ++n, next.advance()) z[slots[n]] = ComplexVec<T>{x[n], Vec<T>{}};
    }
    transform(next, output);
    return x;
  }

  // The same without keeping the pulses, which leaves room in the first-level cache.
  void analyse_in_place(const Samples& pulses, size_t first, Prefetch output) {
    if (!plan_.packed || data_.size() != plan_.fft.size())
      return void(analyse(pulses, first, output));
    Prefetch next = Prefetch::rows(pulses, first + kLanes<T>, kLanes<T>);
    Vec<T>* parts = reinterpret_cast<Vec<T>*>(data_.data());
    load_lanes<T>(pulses, first, [parts, slots = plan_.fft.slots()](size_t n, Vec<T> v) {
      parts[2 * slots[n / 2] + n % 2] = v;
    });
    const StandardPulses<T> x = PulseLanes<T>::standard(parts, plan_.length);
    for (size_t n = 0; n < x.length; n += 2, next.advance())
      parts[n] = x[n], parts[n + 1] = x[n + 1];
    transform(next, output);
  }

  // Not yet scaled to sum 1.
  const Vec<T>* power() const { return power_.data(); }
  // Their sum: 0 for a flat pulse, and NaN for one that is not finite.
  Vec<T> total() const { return total_; }

 private:
  PDFAST_INLINE void transform(Prefetch next, Prefetch output) {
    plan_.fft(data_.data());
    Vec<T> least{};
    total_ = plan_.packed ? unpack_power(least, next, output) : plain_power();
    const Vec<T> floor = total_ * T(kSpectrumFloor);
    if (!any(~(least > floor))) return;
    Vec<T>* power = power_.data();
    for (size_t k = 0, bins = plan_.bins; k < bins; ++k)
      power[k] = power[k] > floor ? power[k] : Vec<T>{};
  }

  // With H = L / 2, 2 X[k] = (Z[k] + conj Z[H - k]) - i w^k (Z[k] - conj Z[H - k]).
  Vec<T> unpack_power(Vec<T>& least, Prefetch next, Prefetch output) {
    const size_t half = plan_.length / 2;
    const ComplexVec<T>* z = data_.data();
    const Complex<T>* twiddles = plan_.twiddles.data();
    Vec<T>* power = power_.data();
    const Vec<T> nyquist = z[0].re - z[0].im;
    power[0] = Vec<T>{};
    Vec<T> total = power[half] = 2 * nyquist * nyquist;  // It has no twin at a negative frequency.
    Vec<T> lowest = total;
    for (size_t k = 1; 2 * k < half; ++k) {
      next.advance(), next.advance(), output.advance(), output.advance();
      const ComplexVec<T> even = z[k] + conj(z[half - k]);
      const ComplexVec<T> odd = times_minus_i(z[k] - conj(z[half - k])) * twiddles[k];
      const Vec<T> lower = norm(even + odd), upper = norm(even - odd);
      power[k] = lower;
      power[half - k] = upper;
      total += lower + upper;
      lowest = min(lowest, min(lower, upper));
    }
    if (half % 2 == 0) total += power[half / 2] = 4 * norm(z[half / 2]);
    least = min(lowest, power[(half + 1) / 2]);
    return total;
  }

  Vec<T> plain_power() {
    power_[0] = Vec<T>{};
    Vec<T> total = data_[0].re * 0;  // NaN if a sample is, even where DC is the only bin
    for (size_t k = 1; k < plan_.bins; ++k) total += power_[k] = norm(data_[k]);
    return total;
  }

  const PsdPlan<T>& plan_;
  PulseLanes<T> lanes_;
  Buffer<ComplexVec<T>> data_;
  Buffer<Vec<T>> power_;
  Vec<T> total_{};
};

template <class T>
void psd(const Samples& pulses, T* spectra, const Execution& execution) {
  const PsdPlan<T> plan(pulses.length);
  const double operations = kOperationsPerSpectrumSample * double(pulses.length);
  for_each_group(pulses, kLanes<T>, operations, execution, [&] {
    return [&, periodogram = Periodogram<T>(plan)](size_t first) mutable {
      const size_t values = min(kLanes<T>, pulses.rows - first) * plan.bins;
      periodogram.analyse_in_place(pulses, first,
                                   {spectra + first * plan.bins, values * sizeof(T)});
      const Vec<T> scale = periodogram.total() == 0 ? Vec<T>{} : 1 / periodogram.total();
      store_lanes(spectra + first * plan.bins, pulses.rows - first, plan.bins,
                  [scale, power = periodogram.power()](size_t k) { return power[k] * scale; });
    };
  });
}

}  // namespace pdfast::PDFAST_ISA
