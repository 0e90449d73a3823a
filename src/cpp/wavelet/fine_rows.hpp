// Rows of short scales, by one FFT each.
//
// The wavelet is cut off at the Nyquist frequency, which gives it tails as long as the record.
// But the record's analytic signal has nothing beyond that frequency, so an uncut wavelet gives the
// same row from it. That one is short, and a margin of reflected samples stands for all the rest.
#pragma once

#include "wavelet/cosine_series.hpp"
#include "wavelet/row_output.hpp"

namespace pdfast::PDFAST_ISA {

// The spectrum of the analytic signal z, with margins on both sides: z[-1 - n] = conj z[n].
template <class T>
class PaddedSpectrum {
 public:
  static size_t size_for(size_t length, double largest_scale) {
    return SignalFft<T>::next_supported(
        length + 2 * size_t(WaveletAccuracy<T>::wavelet_reach * largest_scale + 1));
  }

  // Whether the uncut wavelet ends before the sample rate, where it would wrap around.
  static bool suits(double scale) {
    return 2 * kPi * scale >= kMorletCentre + WaveletAccuracy<T>::wavelet_reach - 0.01;
  }

  PaddedSpectrum() = default;

  // `data` and `work` each hold the larger of fft.vectors() and the convolution's work_vectors().
  PaddedSpectrum(const CosinePlan<T>& plan, const CosineSeries<T>& series, const SignalFft<T>& fft,
                 ComplexVec<T>* data, ComplexVec<T>* work)
      : fft_(&fft), rms_(T(series.rms())), conjugate_(fft.vectors()) {
    const size_t length = plan.chirp.length, size = fft.size();
    synthesise(
        plan.chirp, plan.convolution, length, [&](size_t v) { return series[v]; }, data, work);
    for (size_t n = length; n < size; ++n) {
      // The first half of the padding follows the record, and the second half precedes it.
      const bool follows = 2 * n < length + size;
      const size_t at = (follows ? n : size - 1 - n) % (2 * length);
      const Complex<T> z = element(data, at < length ? at : 2 * length - 1 - at);
      set_element(data, n, follows == (at < length) ? z : conj(z));
    }
    fft(data, fft.vectors(), work);
    for (size_t v = 0; v < fft.vectors(); ++v) conjugate_[v] = scaled(conj(work[v]), 1 / T(size));
  }

  // The inverse transform is the conjugate of the transform of the conjugate.
  void write_row(size_t row, double scale, const RowOutput<T> output, ComplexVec<T>* data,
                 ComplexVec<T>* work) const {
    const size_t size = fft_->size(), half = size / 2;
    const double bins_a_unit = double(half) / (kPi * scale);
    const size_t bins = min(size_t(WaveletAccuracy<T>::bandwidth * bins_a_unit) + 1, size);
    const size_t vectors = ceil_div(bins, kLanes<T>);
    const ComplexVec<T>* z = conjugate_.data();
    for_each_morlet<T>(scale, half, bins,
                       [=](size_t v, Vec<T> wavelet) { data[v] = scaled(z[v], wavelet); });
    // The margins end in a step, which has negative frequencies too.
    const size_t below =
        round_up(size_t(WaveletAccuracy<T>::negative_bandwidth * bins_a_unit), kLanes<T>);
    const size_t from = fft_->vectors() - below / kLanes<T>;
    const auto add = [=](size_t v, Vec<T> wavelet) {
      v += from;
      data[v] = scaled(z[v], wavelet) + (v < vectors ? data[v] : ComplexVec<T>{});
    };
    for_each_morlet<T>(scale, half, below, add, -T(below));
    fft_->transform(
        [=](size_t v) {
          const bool is_set =
              v < vectors || (WaveletAccuracy<T>::negative_bandwidth > 0 && v >= from);
          return is_set ? ComplexVec<T>{data[v].re, data[v].im} : ComplexVec<T>{};
        },
        work);
    const T rms = rms_;
    for (size_t v = 0, n = 0; n < output.length; ++v, n += kLanes<T>) {
      output.put(row, n, {work[v].re * rms, work[v].im * -rms});
    }
  }

 private:
  const SignalFft<T>* fft_ = nullptr;
  T rms_ = 0;
  Buffer<ComplexVec<T>> conjugate_;
};

}  // namespace pdfast::PDFAST_ISA
