#include <algorithm>
#include <cmath>

#include "bindings/arrays.hpp"
#include "sources/density.hpp"

namespace pdfast {
namespace {

using std::size_t;

py::array_t<std::int64_t> clusters(const Doubles& points, size_t fewest, size_t neighbours,
                                   size_t threads) {
  require(points.ndim() == 2 && size_t(points.shape(1)) <= kPointDimensions && fewest > 1 &&
              neighbours > 0 && neighbours <= size_t(points.shape(0)),
          "the clustering's settings are out of range");
  const double* values = points.data();
  require(std::all_of(values, values + points.size(), [](double v) { return std::abs(v) < 1e15; }),
          "the points have to be finite");
  py::array_t<std::int64_t> labels(points.shape(0));
  without_gil(dense_clusters, active_instruction_set().kernels->sources, values,
              size_t(points.shape(0)), size_t(points.shape(1)), fewest, neighbours,
              labels.mutable_data(), execution_on(threads));
  return labels;
}

}  // namespace

void bind_sources(py::module_& module) { module.def("dense_clusters", clusters); }

}  // namespace pdfast
