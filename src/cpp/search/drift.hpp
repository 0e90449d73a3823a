// Takes hum and drift out of a span. The curve is smooth, so that it makes no pulses of its own.
#pragma once

#include "search/span.hpp"

namespace pdfast {

// How far the drift may be off: where it is continued past an end or is too fast for the knots, and
// within three knots of what was lost.
struct DriftErrors {
  float at_ends, beside_lost;
};

// `means` has the mean of each block of x, and is changed where blocks are `lost`. The curve has a
// knot every `spacing` samples, a multiple of kKnotValues blocks. What was lost becomes 0.
DriftErrors remove_drift(const Toolkit& tools, float* x, size_t length, float* means,
                         const std::vector<Run>& lost, size_t spacing);

}  // namespace pdfast
