// One thread's working memory for scoring: the views of one tile's width of pulses.
#pragma once

#include "spectrum/kernel_values.hpp"

namespace pdfast::PDFAST_ISA {

// A block whose idle lanes hold numbers that are quick to work on.
template <class T>
LaneSpectra<T> blank_spectra(size_t bins) {
  LaneSpectra<T> spectra(bins);
  for (size_t k = 0; k < bins; ++k) {
    for (Vec<T>& value : spectra.bins[k].value) value = splat(T(1));
  }
  return spectra;
}

// Pulses that the screen could not clear in one view, gathered until they fill the lanes.
template <class T>
struct Suspects {
  LaneSpectra<T> spectra;
  size_t rows[kTileLanes<T>];
  size_t count = 0;
};

template <class T>
class Workspace {
 public:
  Workspace(const PsdPlan<T>& plan, const Buffer<SupportSet<T>>& sets)
      : kernel(most(sets, [](const SupportSet<T>& set) { return set.count; }),
               most(sets, [](const SupportSet<T>& set) { return set.view.bins(); })),
        spectra(sets.size()),
        sets_(sets),
        viewer_(plan) {
    for (size_t i = 0; i < sets.size(); ++i) spectra[i] = blank_spectra<T>(sets[i].view.bins());
  }

  // Fills `spectra` with the pulses from `first` on, and gives their number. It is never inlined,
  // so that every caller gets the same rounding.
  __attribute__((noinline)) size_t load(const Samples& pulses, size_t first) {
    constexpr size_t stride = sizeof(typename LaneSpectra<T>::Bin) / sizeof(Vec<T>);
    const size_t count = min(kTileLanes<T>, pulses.rows - first);
    for (size_t v = 0; v * kLanes<T> < count; ++v) {
      total_[v] = viewer_.load(pulses, first + v * kLanes<T>);
      for (size_t i = 0; i < spectra.size(); ++i) {
        Vec<T>* values = reinterpret_cast<Vec<T>*>(spectra[i].bins.data()) + v;
        viewer_.template write<stride>(sets_[i].view, values);
      }
    }
    return count;
  }

  bool has_spectrum(size_t lane) const { return lane_of(total_, lane) > 0; }

  // An empty queue for each view.
  Suspects<T>* no_suspects() {
    if (suspects_.size() == 0) {
      Buffer<Suspects<T>> queues(sets_.size());
      for (size_t i = 0; i < queues.size(); ++i) {
        queues[i].spectra = blank_spectra<T>(sets_[i].view.bins());
      }
      suspects_ = static_cast<Buffer<Suspects<T>>&&>(queues);
    }
    for (size_t i = 0; i < suspects_.size(); ++i) suspects_[i].count = 0;
    return suspects_.data();
  }

  KernelValues<T> kernel;
  Buffer<LaneSpectra<T>> spectra;  // one for each view

 private:
  template <class Size>
  static size_t most(const Buffer<SupportSet<T>>& sets, Size size) {
    size_t largest = 0;
    for (size_t i = 0; i < sets.size(); ++i) largest = max(largest, size(sets[i]));
    return largest;
  }

  const Buffer<SupportSet<T>>& sets_;
  Viewer<T> viewer_;
  Buffer<Suspects<T>> suspects_;
  Vec<T> total_[kTileVectors]{};
};

}  // namespace pdfast::PDFAST_ISA
