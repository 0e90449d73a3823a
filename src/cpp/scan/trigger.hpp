// Finds the pulses in a continuous record, one peak for each.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/samples.hpp"

namespace pdfast {

// The baseline is a median over each block of this many samples, counted from sample 0.
constexpr std::size_t kTriggerBlock = 4096;

// A pulse's ringing is recognised for this many times `reach`.
constexpr std::size_t kRingingReaches = 4;

struct Peak {
  std::int64_t index;
  std::int64_t channel;
  double baseline;
};

// A sample's height is its distance from the baseline, on whichever channel that is largest. It is
// a peak if its height is at least `level`, is the first to be the largest within `reach` samples
// each way, and is not in the ringing of an earlier pulse. That depends only on the samples around
// it, so a stream can be searched piece by piece.
//
// Searches samples [begin, end) of `channels`, one a row; `begin` is the start of a block.
std::vector<Peak> find_peaks(const Samples& channels, std::size_t begin, std::size_t end,
                             double level, std::size_t reach);

}  // namespace pdfast
