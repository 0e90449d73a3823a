// A view's support vectors, laid out for the divergence tiles.
#pragma once

#include "spectrum/divergence.hpp"
#include "spectrum/view.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
struct SupportSet {
  SupportSet() = default;

  explicit SupportSet(const Support& support)
      : view(support.view),
        count(support.count),
        sigma(support.sigma),
        weights(copy_as<T>(support.weights, support.sums * count)),
        rows(ceil_div(count, kTileRows)),
        lanes(ceil_div(count, kTileLanes<T>)) {
    const size_t bins = view.bins();
    const Samples vectors{
        reinterpret_cast<const char*>(support.vectors), SampleType::f64, count, bins,
        std::ptrdiff_t(bins * sizeof(double)),          sizeof(double)};
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = RowSpectra<T>(bins);
    LaneSpectra<T> scratch(bins);
    load_spectra<T>(vectors, 0, rows.data(), rows.size(), scratch);
    for (size_t i = 0; i < lanes.size(); ++i) {
      lanes[i] = LaneSpectra<T>(bins);
      load_spectra<T>(vectors, i * kTileLanes<T>, lanes[i]);
    }
  }

  // Bin k of support vector i.
  T value(size_t i, size_t k) const { return rows[i / kTileRows].bins[k].value[i % kTileRows]; }

  double operations() const { return 4 * double(count + 8) * double(view.bins() + 8); }

  ViewPlan<T> view;
  size_t count = 0;
  double sigma = 0;
  Buffer<T> weights;  // (sums, count)
  // The same vectors twice: for pulses along the lanes, and for one pulse at a time. In each, the
  // last block repeats the last vector.
  Buffer<RowSpectra<T>> rows;
  Buffer<LaneSpectra<T>> lanes;
};

}  // namespace pdfast::PDFAST_ISA
