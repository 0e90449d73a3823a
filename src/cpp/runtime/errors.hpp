#pragma once

#include <stdexcept>

namespace pdfast {

// Squares and sums of larger samples could overflow float32.
constexpr float kLargestSample = 1e30f;

// The stage that meets such a sample does not know its place. `first_beyond` finds it.
struct BadSample : std::invalid_argument {
  BadSample() : std::invalid_argument("a sample is NaN, infinite or too large") {}
};

}  // namespace pdfast
