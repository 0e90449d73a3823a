// What the samples show of the converter: its step, and the buffers that it lost.
#pragma once

#include "search/span.hpp"

namespace pdfast {

struct Converter {
  float step;      // or the rounding of float32, if that is more or the step does not show
  bool has_noise;  // Noise of well under a step leaves the signal still for most of the time.
  std::vector<Run> lost;  // in blocks: zeros or a line, where the rest of the signal has noise
};

// `bends` is each block's largest second difference. Differences under `rounding` count as none.
// If the signal `had_noise` before this span, it is taken to have noise now.
Converter examine_converter(const float* x, size_t length, const float* bends, float rounding,
                            bool is_integer, bool had_noise);

}  // namespace pdfast
