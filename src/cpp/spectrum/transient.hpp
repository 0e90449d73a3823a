// A profile of the short bursts in a pulse that the noise's own past does not predict. With the
// residue r[t] = sum_j h[j] x[t + j], its bins are sum x^2 and then, for w = 1, 2, 4, ...:
//   the largest sum of r^2 over w samples, and
//   the largest (sum of r over w samples - sum over the w before)^2 / 2w.
#pragma once

#include "kernels.hpp"
#include "spectrum/pulse_lanes.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
class TransientProfile {
 public:
  explicit TransientProfile(size_t length) : sums_(length + kStep), energies_(length) {}

  // Calls put(bin, value) for each of view.bins.
  template <class Put>
  void operator()(const View& view, const StandardPulses<T> x, Put put) {
    put(0, whiten(view, x));
    Vec<T>*sums = sums_.data(), *energies = energies_.data();
    // There are `count` sums over w samples, which are doubled in place for the next round.
    size_t count = x.length + 1 - view.taps;
    for (size_t bin = 1, w = 1; bin < view.bins; bin += 2, count -= w, w *= 2) {
      Vec<T> burst{}, step{};
      for (size_t t = 0; t + w < count; ++t) {
        const Vec<T> before = sums[t], after = sums[t + w], energy = energies[t];
        burst = max(burst, energy);
        step = max(step, (after - before) * (after - before));
        sums[t] = before + after;
        energies[t] = energy + energies[t + w];
      }
      for (size_t t = count - w; t < count; ++t) burst = max(burst, energies[t]);
      put(bin, burst);
      put(bin + 1, step / T(2 * w));
    }
  }

 private:
  static constexpr size_t kStep = 8;  // residues worked at once, to hide the multiplier's latency

  // Leaves r in sums_ and r^2 in energies_, and gives sum x^2.
  Vec<T> whiten(const View& view, const StandardPulses<T> pulse) {
    Vec<T>*x = sums_.data(), *energies = energies_.data();
    Vec<T> energy{};
    for (size_t n = 0; n < pulse.length; ++n) {
      const Vec<T> sample = x[n] = pulse[n];
      energy += sample * sample;
    }
    for (size_t n = pulse.length; n < sums_.size(); ++n) x[n] = Vec<T>{};
    const size_t count = pulse.length + 1 - view.taps;
    for (size_t t = 0; t < count; t += kStep) {
      Vec<T> residue[kStep]{};
      for (size_t j = 0; j < view.taps; ++j) {
        const T tap = T(view.filter[j]);
        PDFAST_UNROLL
        for (size_t i = 0; i < kStep; ++i) residue[i] += tap * x[t + j + i];
      }
      PDFAST_UNROLL
      for (size_t i = 0; i < kStep; ++i) x[t + i] = residue[i];
    }
    for (size_t t = 0; t < count; ++t) energies[t] = x[t] * x[t];
    return energy;
  }

  Buffer<Vec<T>> sums_, energies_;
};

}  // namespace pdfast::PDFAST_ISA
