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
  // The padding after the residues is shorter than the widest pair of sums, and so than the pulse.
  explicit TransientProfile(size_t length) : sums_(2 * length + kStep), energies_(sums_.size()) {}

  // Gives the profile's bins, which are valid until the next call.
  const Vec<T>* operator()(const StandardPulses<T> x, const Buffer<T>& filter, size_t bins) {
    profile_[0] = standardise(x);
    const size_t count = x.length + 1 - filter.size(), widths = bins / 2;
    whiten(filter, count);
    find_largest<Burst>(energies_.data(), count, widths, profile_ + 1);
    find_largest<Step>(sums_.data(), count, widths, profile_ + 2);
    for (size_t i = 0; i < widths; ++i) profile_[2 + 2 * i] *= 1 / T(size_t{2} << i);
    return profile_;
  }

 private:
  static constexpr size_t kStep = 8;  // samples worked at once, to hide the multiplier's latency

  // What is measured of two adjacent sums.
  struct Burst {
    static PDFAST_INLINE Vec<T> of(Vec<T>, Vec<T> after) { return after; }
  };
  struct Step {
    static PDFAST_INLINE Vec<T> of(Vec<T> before, Vec<T> after) {
      return (after - before) * (after - before);
    }
  };

  // Leaves x in sums_, and gives sum x^2.
  Vec<T> standardise(const StandardPulses<T> pulse) {
    Vec<T>* x = sums_.data();
    Vec<T> energy[kStep]{};
    const auto take = [&](size_t n, Vec<T>& sum) __attribute__((always_inline)) {
      const Vec<T> sample = x[n] = pulse[n];
      sum += sample * sample;
    };
    size_t n = 0;
    for (; n + kStep <= pulse.length; n += kStep) {
      PDFAST_UNROLL
      for (size_t i = 0; i < kStep; ++i) take(n + i, energy[i]);
    }
    for (; n < pulse.length; ++n) take(n, energy[0]);
    for (size_t i = 0; i < kStep; ++i) x[n + i] = Vec<T>{};
    PDFAST_UNROLL
    for (size_t i = 1; i < kStep; ++i) energy[0] += energy[i];
    return energy[0];
  }

  // Leaves r in sums_ and r^2 in energies_.
  void whiten(const Buffer<T>& filter, size_t count) {
    Vec<T>*x = sums_.data(), *energies = energies_.data();
    const T* h = filter.data();
    for (size_t t = 0, taps = filter.size(); t < count; t += kStep) {
      Vec<T> residue[kStep];
      PDFAST_UNROLL
      for (size_t i = 0; i < kStep; ++i) residue[i] = h[0] * x[t + i];
      for (size_t j = 1; j < taps; ++j) {
        PDFAST_UNROLL
        for (size_t i = 0; i < kStep; ++i) residue[i] += h[j] * x[t + j + i];
      }
      PDFAST_UNROLL
      for (size_t i = 0; i < kStep; ++i) {
        x[t + i] = residue[i];
        energies[t + i] = residue[i] * residue[i];
      }
    }
  }

  // Writes the largest measure for each width to every other element of `largest`.
  template <class Measure>
  static void find_largest(Vec<T>* sums, size_t count, size_t widths, Vec<T>* largest) {
    size_t w = 1;
    for (; widths > 3; widths -= 3, largest += 6, sums += 7 * w, count -= 7 * w, w *= 8) {
      double_widths<Measure, 3, true>(sums, count, w, largest);
    }
    if (widths == 3) double_widths<Measure, 3, true>(sums, count, w, largest);
    if (widths == 2) double_widths<Measure, 2, false>(sums, count, w, largest);
    if (widths == 1) double_widths<Measure, 1, false>(sums, count, w, largest);
  }

  // Takes `count` sums over w samples through several doublings in one pass, with the sums between
  // in registers. If asked, it keeps each widest sum in place of its last term. A sum that reaches
  // past either end is NaN, which max passes over.
  template <class Measure, size_t Doublings, bool Keep>
  static void double_widths(Vec<T>* sums, size_t count, size_t w, Vec<T>* largest) {
    constexpr size_t span = size_t{1} << Doublings;
    const Vec<T> outside = splat(T(kNan));
    const size_t end = round_up(count, span * w);
    for (size_t t = count; t < end; ++t) sums[t] = outside;
    Vec<T> most[Doublings]{};
    for (size_t start = 0; start < w; ++start) {
      Vec<T> recent[span];  // From index 2^d on are the last 2^d sums of 2^d terms.
      PDFAST_UNROLL
      for (size_t i = 1; i < span; ++i) recent[i] = outside;
      for (size_t t = start; t < end; t += span * w) {
        PDFAST_UNROLL
        for (size_t i = 0; i < span; ++i) {
          Vec<T> sum = sums[t + i * w];
          PDFAST_UNROLL
          for (size_t d = 0; d < Doublings; ++d) {
            const size_t terms = size_t{1} << d, slot = terms + i % terms;
            const Vec<T> before = recent[slot];
            most[d] = max(Measure::of(before, sum), most[d]);
            recent[slot] = sum;
            sum += before;
          }
          if (Keep) sums[t + i * w] = sum;
        }
      }
    }
    PDFAST_UNROLL
    for (size_t d = 0; d < Doublings; ++d) largest[2 * d] = most[d];
  }

  Buffer<Vec<T>> sums_, energies_;
  Vec<T> profile_[kMostTransientBins];
};

}  // namespace pdfast::PDFAST_ISA
