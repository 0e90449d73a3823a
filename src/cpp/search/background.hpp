// The filters that a span's background calls for, from its spectrum P.
//
// Radio and switching supplies make lines in P, with a quiet floor F between them. The notch,
// min(1, 2 F / P), takes them out. It is divided by its own running mean, so a pulse keeps its
// height and shape, and only gains echoes farther off. Two short filters are then matched to
// pulses in what is left: one to a pulse of one sample, and one at half the rate to a rounder
// pulse.
#pragma once

#include <array>

#include "search/span.hpp"

namespace pdfast {

struct Background {
  // Each gives 1 for its own pulse of height 1. With no sharp one, the signal stands for it.
  Taps sharp, round{0, 0, 0, 1, 0, 0, 0};
  std::vector<float> notch;           // The impulse response, centred; empty if there are no lines.
  float lines_rms = 0, rest_rms = 0;  // of what the notch takes out, and of what it leaves

  size_t reach() const { return notch.size() / 2; }
};

// If there are lines, writes x without them to `cleaned`. Zeros precede x, and both have room for
// kSpanPadding more values.
Background fit_background(Toolkit& tools, float* x, size_t length, const float* bends,
                          const std::vector<Run>& lost, float* cleaned);

}  // namespace pdfast
