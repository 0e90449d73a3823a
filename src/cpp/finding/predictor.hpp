// A linear predictor of a record's background. Carriers can be predicted, and a pulse cannot.
#pragma once

#include <array>
#include <vector>

#include "kernels.hpp"

namespace pdfast {

struct Predictor {
  // Fits the quieter parts of x, so that dense pulses are not learned as background.
  Predictor(const TraceKernels& kernels, const float* x, std::size_t count);

  // The background's next `count` samples, after the kPredictorOrder in `past`.
  std::vector<float> continued(const float* past, std::size_t count) const;

  // How many times the error of one step the error of each of `count` steps is.
  std::vector<float> error_growth(std::size_t count) const;

  // What is left of x[n] after predicting it is sum_j taps[j] x[n - j]; taps[0] is 1.
  std::array<float, kPredictorOrder + 1> taps{1};
};

}  // namespace pdfast
