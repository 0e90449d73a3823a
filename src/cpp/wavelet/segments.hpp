// Smoothing cuts the record into segments of equal length, and gives each lane a run of them. Every
// load is then aligned, and sample j of every segment lies at the same place among its points.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

// Points and samples are worked this many at a time, to hide the multiplier's latency.
constexpr size_t kRun = 2;

// The segments on a grid of `points` over the period 2L. The last ones reach past the record.
template <class T>
struct Segments {
  // One a lane on the widest instruction set. The others have as many, so that all agree.
  static constexpr size_t kCount = 64 / sizeof(T), kInLane = kCount / kLanes<T>;

  static size_t lane_samples(size_t length) {
    return kInLane * round_up(ceil_div(length, kCount), kRun);
  }

  Segments(size_t length, size_t points)
      : samples(lane_samples(length) / kInLane), density(double(points) / double(2 * length)) {}

  // In grid steps, where a segment starts, and how far into it sample j lies.
  double start(size_t segment) const { return double(std::int64_t(segment * samples)) * density; }
  double position(size_t j) const { return (double(std::int64_t(j)) + 0.5) * density; }

  // Segment i of a lane starts near grid point lane_point(lane) + offset(i).
  size_t offset(size_t i) const { return size_t(std::int64_t(start(i) + 0.5)); }
  size_t lane_point(size_t lane) const { return offset(lane * kInLane); }

  // How far past that point it starts: at most one step either way.
  double shift(size_t lane, size_t i) const {
    return start(lane * kInLane + i) - double(std::int64_t(lane_point(lane) + offset(i)));
  }

  size_t samples;  // in each segment
  double density;  // grid points a sample
};

}  // namespace pdfast::PDFAST_ISA
