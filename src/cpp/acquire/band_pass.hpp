// The band-pass of a PD instrument. The band lies far under the sample rate, so the rate is first
// halved a few times, and two biquads then run on what is left.
#pragma once

#include <array>

#include "kernels.hpp"

namespace pdfast {

// b0, b1, b2, a0, a1 and a2, with a0 = 1.
using Biquad = std::array<double, 6>;

// Each halving keeps the even samples, so out[i] lies at sample i * 2^halvings.
constexpr std::size_t halved_length(std::size_t length, std::size_t halvings) {
  return ((length - 1) >> halvings) + 1;
}

// Filters each row on its own, from rest at the level of its first samples.
void band_pass(const KernelSet& kernels, const Samples& rows, std::size_t halvings,
               const std::array<Biquad, 2>& sections, float* out);

// out[i] is the largest magnitude of the i-th `cell` values. The last cell may be short.
void cell_peaks(const float* x, std::size_t count, std::size_t cell, float* out);

}  // namespace pdfast
