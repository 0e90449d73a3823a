// Views: distributions made from a pulse, on each of which a model is trained.
#pragma once

#include "spectrum/psd.hpp"
#include "spectrum/transient.hpp"

namespace pdfast::PDFAST_ISA {

// One thread's working memory. All views of the spectrum share one FFT.
template <class T>
class Viewer {
 public:
  explicit Viewer(const PsdPlan<T>& plan) : periodogram_(plan), transient_(plan.length) {}

  // Works on the pulses from `first` on. Gives their power: above 0 where there is a spectrum.
  Vec<T> load(const Samples& pulses, size_t first) {
    pulses_ = periodogram_.analyse(pulses, first);
    return periodogram_.total();
  }

  // Writes each bin to the vector that cell(bin) refers to.
  template <class Cell>
  void write(const View view, Cell cell) {
    Vec<T> total{};
    const auto put = [&](size_t bin, Vec<T> value) {
      total += cell(bin) = value * T(view.gain[bin]);
    };
    if (view.kind == ViewKind::transient) {
      transient_(view, pulses_, put);
    } else {
      const Vec<T>* power = periodogram_.power();
      for (size_t bin = 0, k = size_t(view.edges[0]); bin < view.bins; ++bin) {
        Vec<T> sum = power[k++];
        while (k < size_t(view.edges[bin + 1])) sum += power[k++];
        put(bin, sum);
      }
    }
    const Vec<T> scale = total > 0 ? 1 / total : Vec<T>{};
    for (size_t bin = 0; bin < view.bins; ++bin) cell(bin) *= scale;
  }

 private:
  StandardPulses<T> pulses_{};
  Periodogram<T> periodogram_;
  TransientProfile<T> transient_;
};

template <class T>
void view_pulses(const Samples& pulses, const View& view, T* values, const Execution& execution) {
  const PsdPlan<T> plan(pulses.length);
  const double operations = kOperationsPerSpectrumSample * double(pulses.length);
  for_each_group(pulses, kLanes<T>, operations, execution, [&] {
    return [&, viewer = Viewer<T>(plan), bins = Buffer<Vec<T>>(view.bins)](size_t first) mutable {
      viewer.load(pulses, first);
      viewer.write(view, [&](size_t bin) -> Vec<T>& { return bins[bin]; });
      store_lanes(values + first * view.bins, pulses.rows - first, view.bins,
                  [&](size_t bin) { return bins[bin]; });
    };
  });
}

}  // namespace pdfast::PDFAST_ISA
