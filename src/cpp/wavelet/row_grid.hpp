// Each scale is worked on a grid of its own: `points` over the period 2L of the reflected record,
// so that point m lies at sample m * 2L / points - 1/2.
#pragma once

#include "kernels.hpp"
#include "wavelet/cosine_series.hpp"

namespace pdfast::PDFAST_ISA {

// The grids that rows [first, last) need. Sizes go by half octaves, so adjacent rows share one.
template <class T>
class RowGrids {
 public:
  RowGrids(const Scales& scales, size_t first, size_t last, size_t length)
      : length_(length), ffts_(level(scales.values[first]) + 1) {
    // No grid has to be finer than the shortest scale needs, whichever rows are asked for.
    const size_t most = SignalFft<T>::next_supported(size_t(needed(scales.values[0])) + 1);
    for (size_t row = first; row < last; ++row) {
      const size_t index = level(scales.values[row]);
      if (ffts_[index].size() == 0) ffts_[index] = SignalFft<T>(min(points(index), most));
    }
  }

  const SignalFft<T>& fft(double scale) const { return ffts_[level(scale)]; }
  const SignalFft<T>& finest() const { return ffts_[ffts_.size() - 1]; }

  size_t level(double scale) const {
    size_t level = 0;
    while (double(points(level)) < needed(scale)) ++level;
    return level;
  }

 private:
  double needed(double scale) const {
    const double steps = WaveletAccuracy<T>::steps_per_scale *
                         (length_ < kShortRecord ? kShortRecordOversampling : 1);
    return steps * 2 * double(length_) / scale;
  }

  // 1, 2, 3, 4, 6, 8, 12, ... granules.
  static size_t points(size_t level) {
    return level ? kSignalFftGranule * (3 - level % 2) << (level - 1) / 2 : kSignalFftGranule;
  }

  size_t length_;
  Buffer<SignalFft<T>> ffts_;
};

}  // namespace pdfast::PDFAST_ISA
