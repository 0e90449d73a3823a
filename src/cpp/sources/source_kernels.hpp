// The vectorised steps of clustering. Points lie along the lanes.
#pragma once

#include "finding/trace_kernels.hpp"

namespace pdfast::PDFAST_ISA {

inline void squared_distances(const float* columns, size_t stride, size_t dimensions,
                              const float* point, size_t count, float* out) {
  for (size_t n = 0; n < count; n += 2 * kFloats) {
    Vec<float> first{}, second{};
    for (size_t d = 0; d < dimensions; ++d) {
      const float* from = columns + d * stride + n;
      const Vec<float> a = load(from) - point[d], b = load(from + kFloats) - point[d];
      first += a * a, second += b * b;
    }
    store(out + n, first), store(out + n + kFloats, second);
  }
}

inline size_t first_below(const float* values, size_t from, size_t count, float level) {
  for (; from + 4 * kFloats <= count; from += 4 * kFloats) {
    const float* v = values + from;
    const Vec<float> least = -max(max(-load(v), -load(v + kFloats)),
                                  max(-load(v + 2 * kFloats), -load(v + 3 * kFloats)));
    if (-largest_lane(-least) < level) break;
  }
  while (from < count && !(values[from] < level)) ++from;
  return from;
}

inline float lower_reaches(const float* distances, const float* cores, float core, size_t count,
                           float* reaches) {
  Vec<float> least = splat(__builtin_inff());
  for (size_t n = 0; n < count; n += kFloats) {
    const Vec<float> mutual = max(max(load(distances + n), load(cores + n)), splat(core));
    const Vec<float> before = load(reaches + n), reach = mutual < before ? mutual : before;
    store(reaches + n, reach);
    least = reach < least ? reach : least;
  }
  return -largest_lane(-least);
}

constexpr SourceKernels kSourceKernels{squared_distances, first_below, lower_reaches};

}  // namespace pdfast::PDFAST_ISA
