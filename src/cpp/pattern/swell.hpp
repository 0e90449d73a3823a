// How far the background's level swings with the mains.
#pragma once

#include <cstddef>

namespace pdfast {

// The amplitude of the level's strongest harmonic, over its mean. Each cycle is compared with the
// next, so the frequency need not be exact or steady. `turns` are the ticks' times in cycles, and
// each tick lasts `length` cycles. A level that is not above 0 is unknown.
double swell_of(const float* levels, const double* turns, std::size_t count, double length);

}  // namespace pdfast
