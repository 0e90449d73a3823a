// The vectorised steps of clustering. Points lie along the lanes.
#pragma once

#include "search/trace_kernels.hpp"

namespace pdfast::PDFAST_ISA {

// Calls use(n, squared distances of the points from n on), for whole blocks of kPointBlock.
template <class Use>
PDFAST_INLINE void for_distances(const float* blocks, const float* point, size_t count,
                                 const Use& use) {
  Vec<float> own[kPointDimensions];
  for (size_t d = 0; d < kPointDimensions; ++d) own[d] = splat(point[d]);
  for (size_t n = 0; n < count; n += kPointBlock, blocks += kPointBlock * kPointDimensions) {
    PDFAST_UNROLL
    for (size_t lane = 0; lane < kPointBlock; lane += kFloats) {
      Vec<float> sum{};
      PDFAST_UNROLL
      for (size_t d = 0; d < kPointDimensions; ++d) {
        const Vec<float> apart = load(blocks + d * kPointBlock + lane) - own[d];
        sum += apart * apart;
      }
      use(n, lane, sum);
    }
  }
}

// The nearest point of each lane bounds the answer, so only the few under that bound are ranked.
inline float core_of(const float* blocks, const float* point, size_t count, size_t neighbours,
                     float* scratch) {
  float nearest[kPointBlock + kTraceSlack], bound = __builtin_inff();
  Vec<float> least[kPointBlock / kFloats];
  for (Vec<float>& v : least) v = splat(bound);
  for_distances(blocks, point, count, [&](size_t n, size_t lane, Vec<float> distances) {
    store(scratch + n + lane, distances);
    least[lane / kFloats] = min(distances, least[lane / kFloats]);
  });
  for (size_t lane = 0; lane < kPointBlock; lane += kFloats)
    store(nearest + lane, least[lane / kFloats]);
  const size_t rank = neighbours - 1;
  if (rank < kPointBlock) order_statistics(nearest, kPointBlock, &rank, 1, &bound);
  size_t under = 0;
  for (size_t n = 0; n < count; n += kFloats) {
    for (unsigned lanes = lanes_where(load(scratch + n) < bound); lanes; lanes &= lanes - 1) {
      scratch[under++] = scratch[n + size_t(__builtin_ctz(lanes))];
    }
  }
  if (under > rank) order_statistics(scratch, under, &rank, 1, &bound);
  return bound;
}

inline size_t lower_reaches(const float* blocks, const float* point, const float* cores, float core,
                            size_t count, float* reaches) {
  Vec<float> least[2]{splat(__builtin_inff()), splat(__builtin_inff())};
  for_distances(blocks, point, count, [&](size_t n, size_t lane, Vec<float> distances) {
    const Vec<float> mutual = max(max(distances, load(cores + n + lane)), splat(core));
    const Vec<float> reach = min(mutual, load(reaches + n + lane));
    store(reaches + n + lane, reach);
    least[lane / kFloats % 2] = min(reach, least[lane / kFloats % 2]);
  });
  const float nearest = -largest_lane(-min(least[0], least[1]));
  for (size_t n = 0; n < count; n += kFloats) {
    if (const unsigned lanes = lanes_where(load(reaches + n) == nearest))
      return n + size_t(__builtin_ctz(lanes));
  }
  return 0;
}

constexpr SourceKernels kSourceKernels{core_of, lower_reaches};

}  // namespace pdfast::PDFAST_ISA
