// Whether pulses repeat in time as a machine's do.
#pragma once

#include <cstdint>

#include "pattern/times.hpp"

namespace pdfast {

// Two spacings of about this length are equal if they differ by less.
double spacing_tolerance(double spacing, double hertz);

// The commonest time from a pulse to one of the next few. It is NaN if all come at once.
double commonest_spacing(const Times& times);

// Which pulses are among three in a row at equal spacings, which may change slowly.
std::vector<std::uint8_t> evenly_spaced(const Times& times);

// How often events recur one cycle later within this many degrees, and within six times as many,
// in equal measure. A drift of the mains does not smear that. Both are 0 if the events are many.
struct Recurrences {
  double close, near;
};
Recurrences recurrences_of(const Times& times, double degrees);

// The count that nearly every cycle with pulses has; or 0.
size_t count_in_each_cycle(const Times& times);

// How often in a cycle one pulse comes at evenly spread phases, whatever lies between; or 0. Those
// pulses have to be this share of all.
size_t firings_of(const Times& times, const double* phase_deg, double least_share);

}  // namespace pdfast
