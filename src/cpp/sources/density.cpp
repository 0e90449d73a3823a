#include "sources/density.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "search/span.hpp"

namespace pdfast {
namespace {

using std::size_t;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

class Cloud {
 public:
  Cloud(const double* points, size_t count, size_t dimensions)
      : blocks_(whole_parts(count, kPointBlock) * kPointBlock * kPointDimensions) {
    std::fill_n(blocks_.data(), blocks_.size(), kInfinity);
    for (size_t n = 0; n < count; ++n) {
      for (size_t d = 0; d < kPointDimensions; ++d)
        at(d, n) = d < dimensions ? float(points[n * dimensions + d]) : 0;
    }
  }

  const float* blocks() { return blocks_.data(); }

  std::array<float, kPointDimensions> point(size_t n) {
    std::array<float, kPointDimensions> values;
    for (size_t d = 0; d < kPointDimensions; ++d) values[d] = at(d, n);
    return values;
  }

  void exchange(size_t a, size_t b) {
    for (size_t d = 0; d < kPointDimensions; ++d) std::swap(at(d, a), at(d, b));
  }

 private:
  float& at(size_t dimension, size_t n) {
    return blocks_
        .data()[(n / kPointBlock * kPointDimensions + dimension) * kPointBlock + n % kPointBlock];
  }

  Floats blocks_;
};

// The order in which Prim's tree takes the points, and the reach at which it takes each. Every
// cluster is then a run of that order, which parts at its greatest reach.
struct Walk {
  std::vector<size_t> order;
  std::vector<float> reaches;
};

Walk walk_through(const SourceKernels& kernels, Cloud& cloud, size_t count, size_t neighbours,
                  const Execution& execution) {
  const size_t room = count + kPointBlock + kTraceSlack;
  Floats memory(2 * whole_parts(room, 16) * 16);
  float *cores = memory.data(), *reaches = cores + memory.size() / 2;
  std::fill_n(cores, memory.size(), kInfinity);
  in_parallel(execution, whole_parts(count, kPointBlock), 12 * double(count * count),
              [&](Tasks& tasks) {
                Floats scratch(room);
                for (size_t block; next_task(tasks, block);) {
                  for (size_t n = block * kPointBlock;
                       n < std::min((block + 1) * kPointBlock, count); ++n) {
                    cores[n] = kernels.core_of(cloud.blocks(), cloud.point(n).data(), count,
                                               neighbours, scratch.data());
                  }
                }
              });
  std::vector<size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  Walk walk;
  // The points that are left come first. One that has been taken is out of reach.
  for (size_t left = count, next = 0; left-- > 0;) {
    walk.order.push_back(rows[next]), walk.reaches.push_back(reaches[next]);
    const float core = cores[next];
    cloud.exchange(next, left);
    rows[next] = rows[left], cores[next] = cores[left], reaches[next] = reaches[left];
    cores[left] = reaches[left] = kInfinity;
    next =
        kernels.lower_reaches(cloud.blocks(), cloud.point(left).data(), cores, core, left, reaches);
  }
  return walk;
}

// Each place of the walk is where some run parts, at its greatest reach. These are the places at
// which its two halves part in their turn.
struct Partings {
  explicit Partings(const std::vector<float>& reaches)
      : before(reaches.size()), after(reaches.size()) {
    std::vector<size_t> rising;
    for (size_t i = 1; i < reaches.size(); ++i) {
      for (; !rising.empty() && reaches[rising.back()] < reaches[i]; rising.pop_back())
        before[i] = rising.back();
      (rising.empty() ? whole : after[rising.back()]) = i;
      rising.push_back(i);
    }
  }

  size_t whole = 0;
  std::vector<size_t> before, after;
};

}  // namespace

void dense_clusters(const SourceKernels& kernels, const double* points, size_t count,
                    size_t dimensions, size_t fewest, size_t neighbours, std::int64_t* labels,
                    const Execution& execution) {
  Cloud cloud(points, count, dimensions);
  const Walk walk = walk_through(kernels, cloud, count, neighbours, execution);
  const Partings partings(walk.reaches);
  std::fill_n(labels, count, -1);
  std::int64_t leaves = 0;
  for (std::vector<std::array<size_t, 3>> clusters{{0, count, partings.whole}};
       !clusters.empty();) {
    auto [first, last, cut] = clusters.back();
    clusters.pop_back();
    size_t begin = first, end = last;
    // Too few points that fall away leave it the same cluster.
    while (end - begin >= 2 * fewest && (cut - begin < fewest || end - cut < fewest)) {
      const bool is_early = cut - begin < fewest;
      (is_early ? begin : end) = cut;
      cut = is_early ? partings.after[cut] : partings.before[cut];
    }
    if (end - begin >= 2 * fewest) {
      clusters.push_back({cut, end, partings.after[cut]});
      clusters.push_back({begin, cut, partings.before[cut]});
    } else if (last - first < count) {
      for (size_t i = first; i < last; ++i) labels[walk.order[i]] = leaves;
      ++leaves;
    }
  }
}

}  // namespace pdfast
