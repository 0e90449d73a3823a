// The mains wave in a stretch of a sync voltage. Times are in samples of that stretch.
#pragma once

#include <optional>
#include <vector>

#include "search/span.hpp"

namespace pdfast {

struct Voltage {
  const double* values;
  size_t size;

  const double* begin() const { return values; }
  const double* end() const { return values + size; }
  double operator[](size_t n) const { return values[n]; }
  Voltage part(size_t from, size_t to) const {
    to = std::min(to, size), from = std::min(from, to);
    return {values + from, to - from};
  }

  double mean() const;
  double variance() const;
  double low() const;
  double high() const;
  double swing() const { return high() - low(); }
};

struct Sine {
  double period;
  double rising;  // one of its rising zero crossings
  double share;   // of the variance, that it explains
};

// The least-squares sine, if it fits, its period is in range, and it has `fewest` cycles.
std::optional<Sine> fit_sine(Toolkit& tools, Voltage voltage, double shortest, double longest,
                             double fewest);

// Over a cycle or two, the mains' odd harmonics would pull the period by a few degrees.
Sine with_harmonics(Voltage voltage, const Sine& sine);

// The share of the variance that two levels explain: 1 for a square wave, and 0.81 for a sine.
double two_level_share(Voltage voltage);

// By what share the wave grows in each period, from its first and last whole ones.
double growth_of(Voltage voltage, double period);

// Where the voltage rises through the middle of its range. It spans a period or more.
std::vector<double> rising_crossings(Voltage voltage, double period);

// Why a sync gives no phase.
enum class SyncFault { none, no_cycle, uneven, ripple };

SyncFault fault_of_cycle(Voltage cycle, double growth);

// Whether its crests are cut off or squashed, so that its RMS is too low.
bool is_clipped(Voltage cycle);

}  // namespace pdfast
