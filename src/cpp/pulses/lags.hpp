// How much later one channel shows a pulse than another does.
#pragma once

#include "kernels.hpp"

namespace pdfast {

// The windows of one channel, and those of them that are to be compared.
struct LagWindows {
  Samples windows;
  const std::int64_t *rows, *crests;  // a crest is a place in its window
};

// For each pair, `length` samples around each crest are laid over each other. lags[i] is the shift
// of the second, beyond that of its crest, at which they agree best with either sign.
void lags_of(const KernelSet& kernels, const LagWindows& first, const LagWindows& second,
             std::size_t pairs, std::size_t length, double* lags, const Execution& execution);

}  // namespace pdfast
