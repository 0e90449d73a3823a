// What the windows of pulses show: their figures, and their shapes.
#pragma once

#include "kernels.hpp"
#include "runtime/held.hpp"

namespace pdfast {

// Each window without the line through the means of its first and last tenth. Hum would otherwise
// make a shape depend on phase. `out` is (rows, length), and kTraceSlack floats follow it.
void level_windows(const KernelSet& kernels, const Samples& windows, float* out);

void measure_windows(const KernelSet& kernels, const Samples& windows, WindowFigures* figures,
                     const Execution& execution);

// A shape is the square root of each band's share of a window's power.
struct ShapePlan {
  std::vector<float> taps;     // that take carriers out; or just a 1
  std::vector<size_t> starts;  // the first bin of each band, counted from the one after DC
  // (3, windows): each crest's place, and the samples to the pulses before and after; or null.
  const double* neighbours;
};

void shapes_of(const KernelSet& kernels, const Samples& windows, const ShapePlan& plan,
               float* shapes, const Execution& execution);

}  // namespace pdfast
