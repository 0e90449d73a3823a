// The band-pass of a PD instrument. The band lies far under the sample rate, so the rate is first
// halved a few times, and two biquads then run on what is left.
#pragma once

#include <array>

#include "acquire/halving.hpp"

namespace pdfast {

// Lengths are in samples at the halved rate.
struct BandPass {
  std::size_t halvings;
  std::array<double, 12> sections;  // each is b0, 0, -b0, 1, a1 and a2
  std::size_t settling;             // after which it has forgotten a sample

  std::size_t run_out() const { return whole_parts(settling, kMeterRunIn); }
};

// One row, and the run-out after it. Beyond each end, the signal is taken to keep the level and the
// slope that it has there. So hum starts nothing in the filter, and a pulse at the very end is
// read.
Floats band_passed(const KernelSet& kernels, const Samples& row, const BandPass& filter);

}  // namespace pdfast
