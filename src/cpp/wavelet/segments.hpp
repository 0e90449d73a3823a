// Smoothing cuts the record into segments of equal length, one a lane. Every load is then aligned,
// and sample j of every segment lies at the same place among its segment's points.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

// Points and samples are worked this many at a time, to hide the multiplier's latency.
constexpr size_t kRun = 2;

// The segments on a grid of `points` over the period 2L. The last ones reach past the record.
template <class T>
struct Segments {
  static size_t samples_for(size_t length) { return round_up(ceil_div(length, kLanes<T>), kRun); }

  Segments(size_t length, size_t points)
      : samples(samples_for(length)), density(double(points) / double(2 * length)) {}

  // In grid steps, where a lane's segment starts, and how far into it sample j lies.
  double start(size_t lane) const { return double(lane * samples) * density; }
  double position(size_t j) const { return (double(std::int64_t(j)) + 0.5) * density; }

  size_t nearest_point(size_t lane) const { return size_t(start(lane) + 0.5); }

  size_t samples;  // in each segment
  double density;  // grid points a sample
};

}  // namespace pdfast::PDFAST_ISA
