#include "sources/density.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace pdfast {
namespace {

using std::size_t;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The points by dimension, with room for whole vectors after each.
class Cloud {
 public:
  Cloud(const SourceKernels& kernels, const double* points, size_t count, size_t dimensions)
      : kernels_(kernels),
        stride_(count + kTraceSlack),
        columns_(stride_ * dimensions),
        point_(dimensions),
        distances_(stride_) {
    for (size_t n = 0; n < count; ++n) {
      for (size_t d = 0; d < dimensions; ++d) at(d, n) = float(points[n * dimensions + d]);
    }
  }

  // Squared, from point n to each of the first `count`.
  const float* distances(size_t n, size_t count) {
    for (size_t d = 0; d < point_.size(); ++d) point_[d] = at(d, n);
    kernels_.squared_distances(columns_.data(), stride_, point_.size(), point_.data(), count,
                               distances_.data());
    return distances_.data();
  }

  void exchange(size_t a, size_t b) {
    for (size_t d = 0; d < point_.size(); ++d) std::swap(at(d, a), at(d, b));
  }

 private:
  float& at(size_t dimension, size_t n) { return columns_[dimension * stride_ + n]; }

  const SourceKernels& kernels_;
  size_t stride_;
  std::vector<float> columns_, point_, distances_;
};

float core_of(const SourceKernels& kernels, const float* distances, size_t count,
              std::vector<float>& nearest) {
  std::fill(nearest.begin(), nearest.end(), kInfinity);
  for (size_t n = 0; (n = kernels.first_below(distances, n, count, nearest.back())) < count; ++n) {
    size_t place = nearest.size() - 1;
    for (; place > 0 && nearest[place - 1] > distances[n]; --place) {
      nearest[place] = nearest[place - 1];
    }
    nearest[place] = distances[n];
  }
  return nearest.back();
}

// The order in which Prim's tree takes the points, and the reach at which it takes each. Every
// cluster is then a run of that order, which parts at its greatest reach.
struct Walk {
  std::vector<size_t> order;
  std::vector<float> reaches;
};

Walk walk_through(const SourceKernels& kernels, Cloud& cloud, size_t count, size_t neighbours) {
  std::vector<float> cores(count + kTraceSlack, kInfinity), reaches(cores), nearest(neighbours);
  for (size_t n = 0; n < count; ++n) {
    cores[n] = core_of(kernels, cloud.distances(n, count), count, nearest);
  }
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
    const float least = kernels.lower_reaches(cloud.distances(left, left), cores.data(), core, left,
                                              reaches.data());
    next = kernels.first_below(reaches.data(), 0, left, std::nextafter(least, kInfinity));
    next = next < left ? next : 0;
  }
  return walk;
}

}  // namespace

void dense_clusters(const SourceKernels& kernels, const double* points, size_t count,
                    size_t dimensions, size_t fewest, size_t neighbours, std::int64_t* labels) {
  Cloud cloud(kernels, points, count, dimensions);
  const Walk walk = walk_through(kernels, cloud, count, neighbours);
  std::fill_n(labels, count, -1);
  std::int64_t leaves = 0;
  for (std::vector<std::pair<size_t, size_t>> clusters{{0, count}}; !clusters.empty();) {
    const auto [first, last] = clusters.back();
    clusters.pop_back();
    size_t begin = first, end = last, cut = 0;
    // Too few points that fall away leave it the same cluster.
    for (; end - begin >= 2 * fewest; (cut - begin < fewest ? begin : end) = cut) {
      const float* reaches = walk.reaches.data();
      cut = size_t(std::max_element(reaches + begin + 1, reaches + end) - reaches);
      if (cut - begin >= fewest && end - cut >= fewest) break;
    }
    if (end - begin >= 2 * fewest) {
      clusters.insert(clusters.end(), {{cut, end}, {begin, cut}});
    } else if (last - first < count) {
      for (size_t i = first; i < last; ++i) labels[walk.order[i]] = leaves;
      ++leaves;
    }
  }
}

}  // namespace pdfast
