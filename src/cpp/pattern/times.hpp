// The times of some pulses, and the periods that they fall in.
#pragma once

#include <cmath>
#include <vector>

namespace pdfast {

using std::size_t;

struct Times {
  double operator[](size_t n) const { return seconds[n]; }
  bool are_known() const { return count > 0 && std::isfinite(seconds[0]); }

  // The first pulse in each period that has any. With no times, each pulse has its own.
  std::vector<size_t> period_starts(double periods_a_second, double shift = 0) const {
    std::vector<size_t> starts;
    double next = NAN;
    for (size_t n = 0; n < count; ++n) {
      const double periods = periods_a_second * seconds[n] + shift;
      if (!(periods < next)) starts.push_back(n), next = std::floor(periods) + 1;
    }
    return starts;
  }

  std::vector<size_t> cycle_starts(double shift = 0) const { return period_starts(hertz, shift); }
  std::vector<size_t> event_starts() const { return period_starts(360 / kEventDegrees * hertz); }

  // Pulses of one cycle that are this close, as in a burst, are one event.
  static constexpr double kEventDegrees = 4;

  const double* seconds;  // rising, or all NaN
  size_t count;
  double hertz;  // of the mains
};

}  // namespace pdfast
