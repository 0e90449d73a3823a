// Views: distributions made from a pulse, on each of which a model is trained.
#pragma once

#include "spectrum/psd.hpp"
#include "spectrum/transient.hpp"

namespace pdfast::PDFAST_ISA {

template <class To, class From>
Buffer<To> copy_as(const From* values, size_t count) {
  Buffer<To> copy(count);
  for (size_t i = 0; i < count; ++i) copy[i] = To(values[i]);
  return copy;
}

// A view's own copy of its arrays, in the precision of the arithmetic.
template <class T>
struct ViewPlan {
  ViewPlan() = default;

  explicit ViewPlan(const View& view) : kind(view.kind), gain(copy_as<T>(view.gain, view.bins)) {
    if (kind == ViewKind::transient) {
      filter = copy_as<T>(view.filter, view.taps);
      return;
    }
    edges = copy_as<size_t>(view.edges, view.bins + 1);
    while (even_bands < bins() && width(even_bands) == width(0)) ++even_bands;
  }

  size_t bins() const { return gain.size(); }
  size_t width(size_t band) const { return edges[band + 1] - edges[band]; }

  ViewKind kind{};
  Buffer<T> gain, filter;
  Buffer<size_t> edges;
  size_t even_bands = 0;  // This many bands at the start have the same width.
};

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

  // Writes bin b to out[b * Stride].
  template <size_t Stride>
  void write(const ViewPlan<T>& view, Vec<T>* out) {
    const size_t bins = view.bins();
    Output<Stride> output{out, view.gain.data()};
    if (view.kind == ViewKind::transient) {
      const Vec<T>* profile = transient_(pulses_, view.filter, bins);
      while (output.bin < bins) output.put(profile[output.bin]);
    } else {
      const Vec<T>* power = periodogram_.power();
      const size_t* edges = view.edges.data();
      // The default views' widths get unrolled loops.
      if (view.width(0) == 1) output.template put_even_bands<1>(power + edges[0], view.even_bands);
      if (view.width(0) == 2) output.template put_even_bands<2>(power + edges[0], view.even_bands);
      if (view.width(0) == 4) output.template put_even_bands<4>(power + edges[0], view.even_bands);
      while (output.bin < bins) {
        output.put(band_sum(power + edges[output.bin], power + edges[output.bin + 1]));
      }
    }
    const Vec<T> scale = output.total > 0 ? 1 / output.total : Vec<T>{};
    _Pragma("GCC unroll 4") for (size_t bin = 0; bin < bins; ++bin) out[bin * Stride] *= scale;
  }

 private:
  static PDFAST_INLINE Vec<T> band_sum(const Vec<T>* power, const Vec<T>* end) {
    Vec<T> sum{};
    for (; end - power >= 4; power += 4) sum += (power[0] + power[1]) + (power[2] + power[3]);
    for (; power != end; ++power) sum += *power;
    return sum;
  }

  // Takes a view's bins in order, applies their gains and keeps their total.
  template <size_t Stride>
  struct Output {
    PDFAST_INLINE Vec<T> place(Vec<T> value) {
      const Vec<T> weighted = out[bin * Stride] = value * gain[bin];
      ++bin;
      return weighted;
    }

    PDFAST_INLINE void put(Vec<T> value) { total += place(value); }

    // Four bands a step, because one chain of sums would wait on the adder's latency.
    template <size_t Width>
    PDFAST_INLINE void put_even_bands(const Vec<T>* power, size_t bands) {
      while (bin + 4 <= bands) {
        Vec<T> sums[4];
        PDFAST_UNROLL
        for (Vec<T>& sum : sums) {
          sum = *power++;
          PDFAST_UNROLL
          for (size_t k = 1; k < Width; ++k) sum += *power++;
          sum = place(sum);
        }
        total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
      }
    }

    Vec<T>* out;
    const T* gain;
    size_t bin = 0;
    Vec<T> total{};
  };

  StandardPulses<T> pulses_{};
  Periodogram<T> periodogram_;
  TransientProfile<T> transient_;
};

template <class T>
void view_pulses(const Samples& pulses, const View& view, T* values, const Execution& execution) {
  const PsdPlan<T> psd_plan(pulses.length);
  const ViewPlan<T> view_plan(view);
  const double operations = kOperationsPerSpectrumSample * double(pulses.length);
  in_groups(pulses, kLanes<T>, operations, execution, [&](PulseGroups& groups) {
    Viewer<T> viewer(psd_plan);
    Buffer<Vec<T>> bins(view.bins);
    for (size_t first; groups.next(first);) {
      viewer.load(pulses, first);
      viewer.template write<1>(view_plan, bins.data());
      store_lanes(values + first * view.bins, pulses.rows - first, view.bins,
                  [&](size_t bin) { return bins[bin]; });
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
