// Halves the sample rate a number of times, each through a binomial mean of nine values.
#pragma once

#include "search/span.hpp"

namespace pdfast {

// Each halving keeps the even samples, so result i lies at sample i * 2^halvings.
constexpr size_t halved_length(size_t length, size_t halvings) {
  return ((length - 1) >> halvings) + 1;
}

// The floats that `halve_row` works in, from `out` on. It needs kTraceSlack before that too.
constexpr size_t halving_room(size_t length, size_t halvings) {
  return halved_length(length, halvings > 0) + 2 * kTraceSlack;
}

// Wide samples lose the offset before they are rounded to float32.
void halve_row(const KernelSet& kernels, const Samples& row, double offset, size_t halvings,
               float* out);

}  // namespace pdfast
