// The finest dense clusters of some points: HDBSCAN's leaves (Campello, Moulavi and Sander, 2013).
//
// A point's core is the distance to its nearest few. Two points reach each other at the greatest of
// their distance and their cores. As that reach falls, the points part into clusters, and a leaf is
// one that never parts again into two that are large enough.
#pragma once

#include <cstdint>

#include "kernels.hpp"

namespace pdfast {

// `points` is (count, dimensions), finite, and has up to kPointDimensions. `neighbours` counts the
// point itself. Each label is the number of a leaf from 0, or -1. If the points never part, there
// is no leaf.
void dense_clusters(const SourceKernels& kernels, const double* points, std::size_t count,
                    std::size_t dimensions, std::size_t fewest, std::size_t neighbours,
                    std::int64_t* labels, const Execution& execution);

}  // namespace pdfast
