#include "pattern/regularity.hpp"

#include <algorithm>

#include "pattern/turns.hpp"

namespace pdfast {
namespace {

using Values = std::vector<double>;

// Spacings are equal within this share, and within this many degrees. A discharge that comes once
// in each half-cycle wanders by more.
constexpr double kEqualWithin = 0.02, kEqualDegrees = 1;
constexpr size_t kMostSpacings = 1 << 14;  // that are examined, to find the commonest
constexpr size_t kNeighbours = 4;          // Other pulses may lie between those of a machine.
// Equal spacings are this many times as common as those in a range as wide, just beside them.
// Measured corona gives 1.4, since it is only roughly regular, and a measured drive 10.
constexpr double kOverNearlyEqual = 3;
// If this share of the spacings is 0, the times are too coarse to show any.
constexpr double kCoarseTimes = 0.02;

// A switch fires equally often in this share of the cycles, and at most this often. A count that
// is left to chance does so in under 40%.
constexpr double kSteadyShare = 0.75;
constexpr size_t kMostACycle = 12, kFewestCounted = 4;
// Among stray pulses, it fills this share of its turns to within these degrees, with no more than
// this many pulses a turn. So many pulses at random times fill three turns in four.
constexpr double kFilledShare = 0.9, kFiringDegrees = 10, kPulsesATurn = 1.35, kFewestTurns = 20;

// Values that are not negative, by the bytes of their bits. For many, std::sort is far slower.
void sort(Values& values) {
  if (values.size() < 512) return std::sort(values.begin(), values.end());
  Values other(values.size());
  for (int shift = 0; shift < 64; shift += 8, values.swap(other)) {
    const auto digit = [shift](double v) {
      return __builtin_bit_cast(std::uint64_t, v) >> shift & 255;
    };
    size_t place[257]{};
    for (const double value : values) ++place[digit(value) + 1];
    for (size_t i = 1; i < 256; ++i) place[i] += place[i - 1];
    for (const double value : values) other[place[digit(value)]++] = value;
  }
}

// The step of a clock that gives the times, if its spacings repeat for that alone; or 0.
double resolution_of(const Times& times) {
  Values spacings(times.count - 1);
  for (size_t n = 0; n < spacings.size(); ++n)
    spacings[n] = std::rint((times[n + 1] - times[n]) * 1e12);
  sort(spacings);
  const size_t steps = size_t(std::unique(spacings.begin(), spacings.end()) - spacings.begin()) - 1;
  double least = INFINITY;
  for (size_t n = 0; n < steps; ++n) least = std::min(least, spacings[n + 1] - spacings[n]);
  return steps > 0 && 2 * steps < spacings.size() ? least / 1e12 : 0;
}

// Whether each error is under its tolerance of 1. None is, unless those stand out from the nearly
// equal ones.
std::vector<bool> are_equal(const Values& errors) {
  std::vector<bool> is_equal(errors.size());
  double equal = 0, nearly = 0;
  for (size_t n = 0; n < errors.size(); ++n)
    equal += is_equal[n] = errors[n] < 1, nearly += errors[n] < 5;
  return equal >= kOverNearlyEqual * (nearly - equal) / 4 ? is_equal
                                                          : std::vector<bool>(errors.size());
}

// For each pulse, the one that is nearest to so long after it.
std::vector<size_t> nearest_after(const Times& times, double seconds) {
  std::vector<size_t> nearest(times.count);
  for (size_t n = 0, after = 0; n < times.count; ++n) {
    const double due = times[n] + seconds;
    while (after + 1 < times.count && times[after] < due) ++after;
    nearest[n] = after - (after > 0 && due - times[after - 1] < std::abs(times[after] - due));
  }
  return nearest;
}

}  // namespace

double spacing_tolerance(double spacing, double hertz) {
  return std::min(kEqualWithin * spacing, kEqualDegrees / 360 / hertz);
}

double commonest_spacing(const Times& times) {
  Values gaps;
  for (size_t n = 0; n < times.count; n += times.count / kMostSpacings + 1) {
    for (size_t next = n + 1; next <= n + kNeighbours && next < times.count; ++next) {
      if (times[next] > times[n]) gaps.push_back(times[next] - times[n]);
    }
  }
  if (gaps.empty()) return NAN;
  sort(gaps);
  std::vector<size_t> counts(gaps.size());
  for (size_t n = 0, end = 0; n < gaps.size(); counts[n] = end - n, ++n) {
    while (end < gaps.size() && gaps[end] <= gaps[n] * (1 + 2 * kEqualWithin)) ++end;
  }
  // A period's multiples are as common as it is, so take the shortest of the commonest.
  const double enough = 0.9 * double(*std::max_element(counts.begin(), counts.end()));
  size_t first = 0;
  while (double(counts[first]) < enough) ++first;
  return (gaps[first + (counts[first] - 1) / 2] + gaps[first + counts[first] / 2]) / 2;
}

std::vector<std::uint8_t> evenly_spaced(const Times& times) {
  std::vector<std::uint8_t> marked(times.count);
  if (!times.are_known() || times.count < 3) return marked;
  double at_once = 0;
  for (size_t n = 1; n < times.count; ++n) at_once += times[n] == times[n - 1];
  if (at_once > kCoarseTimes * double(times.count - 1)) return marked;

  const double least = resolution_of(times) / 2;
  const auto error = [&](double spacing, double due) {
    return std::abs(spacing - due) / std::max(spacing_tolerance(due, times.hertz), least);
  };
  Values errors(times.count - 2);
  for (size_t n = 0; n < errors.size(); ++n) {
    errors[n] = error(times[n + 1] - times[n], times[n + 2] - times[n + 1]);
  }
  const std::vector<bool> is_first = are_equal(errors);
  for (size_t n = 0; n < errors.size(); ++n) {
    if (is_first[n]) marked[n] = marked[n + 1] = marked[n + 2] = true;
  }

  const double period = commonest_spacing(times);
  const std::vector<size_t> sides[] = {nearest_after(times, -period), nearest_after(times, period)};
  std::vector<bool> has_side[2];
  errors.resize(times.count);
  for (size_t side = 0; side < 2; ++side) {
    for (size_t n = 0; n < times.count; ++n) {
      errors[n] = error(std::abs(times[sides[side][n]] - times[n]), period);
    }
    has_side[side] = are_equal(errors);
  }
  for (size_t n = 0; n < times.count; ++n) {
    if (has_side[0][n] && has_side[1][n])
      marked[n] = marked[sides[0][n]] = marked[sides[1][n]] = true;
  }
  return marked;
}

Recurrences recurrences_of(const Times& times, double degrees) {
  const std::vector<size_t> events = times.event_starts();
  const size_t count = std::min(events.size(), kMostSpacings);
  Recurrences sums{};
  if (!times.are_known() || count > kMostACycle * times.cycle_starts().size()) return sums;
  const auto turns = [&](size_t event) { return times.hertz * times[events[event]]; };
  for (size_t n = 0, later = 0; n < count; ++n) {
    while (later < count && turns(later) < turns(n) + 1) ++later;
    const size_t end = std::min(later + kNeighbours, count);
    for (size_t other = later - std::min(later, kNeighbours); other < end; ++other) {
      const double widths = 360 * (turns(other) - turns(n) - 1) / degrees;
      if (std::abs(widths) > 36) continue;  // six of the wider Gaussian's deviations
      sums.close += std::exp(-0.5 * widths * widths);
      sums.near += std::exp(-0.5 * widths * widths / 36) / 6;
    }
  }
  return sums;
}

size_t count_in_each_cycle(const Times& times) {
  if (!times.are_known()) return 0;
  // Cycles are counted from the middle of the widest gap, so that no lobe is cut in two.
  Values phases(times.count);
  for (size_t n = 0; n < times.count; ++n) {
    phases[n] = times.hertz * times[n] - std::floor(times.hertz * times[n]);
  }
  sort(phases);
  phases.push_back(phases[0] + 1);
  size_t widest = 0;
  for (size_t n = 1; n < times.count; ++n) {
    if (phases[n + 1] - phases[n] > phases[widest + 1] - phases[widest]) widest = n;
  }
  const double shift = -(phases[widest] + phases[widest + 1]) / 2;
  const std::vector<size_t> starts = times.cycle_starts(shift);
  if (starts.size() < kFewestCounted + 2) return 0;  // The first and last are cut short.
  size_t cycles_with[kMostACycle + 1]{};
  for (size_t n = 1; n + 1 < starts.size(); ++n) {
    if (starts[n + 1] - starts[n] <= kMostACycle) ++cycles_with[starts[n + 1] - starts[n]];
  }
  const size_t usual = size_t(std::max_element(cycles_with, std::end(cycles_with)) - cycles_with);
  // A switch may rest for a while. But any sparse source has one pulse in each cycle that has any.
  const auto cycle = [&](size_t n) { return std::floor(times.hertz * times[n] + shift); };
  const double cycles =
      usual > 1 ? double(starts.size() - 2) : cycle(times.count - 1) - cycle(0) - 1;
  return double(cycles_with[usual]) >= kSteadyShare * cycles ? usual : 0;
}

size_t firings_of(const Times& times, const double* phase_deg, double least_share) {
  if (!times.are_known() || times.count > 3 * kMostACycle * times.cycle_starts().size()) return 0;
  for (const size_t count : kLobeHarmonics) {
    double re = 0, im = 0;
    for (size_t n = 0; n < times.count; ++n) {
      if (!std::isfinite(phase_deg[n])) continue;
      const Harmonics& turn = harmonics_at(phase_deg[n] / 360);
      re += turn.re[count - 1], im += turn.im[count - 1];
    }
    const double middle = std::atan2(im, re) / kTurn;
    double near = 0, turns = 1, filled = 1, last = 0;
    for (size_t n = 0; n < times.count; ++n) {
      const double off = double(count) * phase_deg[n] / 360 - middle;
      if (!(std::abs(off - std::rint(off)) < double(count) * kFiringDegrees / 360)) continue;
      const double steps = near++ ? std::rint(double(count) * times.hertz * (times[n] - last)) : 0;
      turns += steps, filled += steps > 0, last = times[n];
    }
    if (near >= least_share * double(times.count) && near <= kPulsesATurn * turns &&
        filled >= std::max(kFilledShare * turns, kFewestTurns)) {
      return count;
    }
  }
  return 0;
}

}  // namespace pdfast
