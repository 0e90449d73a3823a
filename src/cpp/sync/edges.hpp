// The edges of a square wave, of PWM or of surges on the sync, as it arrives in chunks.
#pragma once

#include <optional>

#include "search/span.hpp"

namespace pdfast {

struct Edge {
  size_t sample;     // at which it starts
  float step, peak;  // its farthest excursion from the level before it; and the largest magnitude
};

// An edge lasts for as long as the voltage moves far more within a cell than it usually does.
class EdgeFinder {
 public:
  explicit EdgeFinder(double fs);

  void feed(const TraceKernels& kernels, const Samples& row);
  void close(const TraceKernels& kernels);

  std::vector<Edge> edges;

 private:
  void examine(const TraceKernels& kernels, const Samples& block);
  void end_edge();

  size_t cell_, examined_ = 0;
  SampleBuffer rest_{};  // short of a block
  float last_ = NAN, least_ = INFINITY, most_ = -INFINITY;

  // The edge that is under way.
  std::optional<size_t> start_;
  float level_ = 0, low_ = 0, high_ = 0;
};

}  // namespace pdfast
