// Rayleigh's test of whether something about a source's pulses depends on the voltage's phase.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>

#include "pattern/times.hpp"
#include "pattern/turns.hpp"

namespace pdfast {

struct PhasedPulses {
  Times times;
  const double *phase_deg, *height;  // finite
  const double* size_rank;
  // The mean of exp(i k phase) that pulses at any phase would give, for each harmonic.
  const std::complex<double>* expected;
};

enum Quantity { kCount, kPolarity, kSize, kQuantities };

struct Dependence {
  Quantity quantity;
  size_t harmonic;
  double strength;      // |mean of weight exp(i k phase)|, for weights with a mean square of 1
  double log_p_margin;  // minus the logarithm of its chance, less what is needed
  bool is_whole;        // whether it is that of the whole capture, and not of a part
  double agreeing_cycles;
};

// The clearest, if there is one. Pulses at random phases give one with the chance `false_alarm`.
std::optional<Dependence> dependence_of(const PhasedPulses& pulses, double false_alarm,
                                        double least_strength);

}  // namespace pdfast
