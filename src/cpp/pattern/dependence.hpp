// Rayleigh's test of whether something about a source's pulses depends on the voltage's phase.
#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "pattern/turns.hpp"

namespace pdfast {

struct PhasedPulses {
  const double* phase_deg;  // finite, and in order of time
  size_t count;
  // The mean of exp(i k phase) that pulses at any phase would give, for each harmonic.
  const std::complex<double>* expected;
  // The first pulse of each event, and of each trial. Trials are whole cycles, or else the events.
  std::vector<size_t> events, trials;
  bool are_cycles;
};

// Trials from `first` up to `last`: the whole capture, or a part. For each harmonic, `needed` is
// minus the logarithm of the chance that counts as significant.
struct TestedPart {
  size_t first, last;
  const double* needed;
};

// For one harmonic in one part.
struct PhaseTest {
  double log_p_margin;  // minus the logarithm of its chance, less what is needed
  double strength;      // |mean of weight exp(i k phase)|, for weights with a mean square of 1
};

// (parts, kHarmonics). A margin that is not above 0 may be too high.
std::vector<PhaseTest> test_phases(const PhasedPulses& pulses, const double* weights,
                                   const std::vector<TestedPart>& parts);

// About how many of these groups of pulses show the harmonic alike. They end at pulse `end`.
double agreeing_groups(const PhasedPulses& pulses, const double* weights, size_t harmonic,
                       const std::vector<size_t>& starts, size_t end);

}  // namespace pdfast
