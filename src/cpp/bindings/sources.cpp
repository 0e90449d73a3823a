#include <algorithm>
#include <cmath>

#include "bindings/arrays.hpp"
#include "sources/density.hpp"
#include "sources/levelled.hpp"

namespace pdfast {
namespace {

using std::size_t;

py::array_t<std::int64_t> clusters(const Doubles& points, size_t fewest, size_t neighbours) {
  require(
      points.ndim() == 2 && fewest > 1 && neighbours > 0 && neighbours <= size_t(points.shape(0)),
      "the clustering's settings are out of range");
  const double* values = points.data();
  require(std::all_of(values, values + points.size(), [](double v) { return std::abs(v) < 1e15; }),
          "the points have to be finite");
  py::array_t<std::int64_t> labels(points.shape(0));
  without_gil(dense_clusters, active_instruction_set().kernels->sources, values,
              size_t(points.shape(0)), size_t(points.shape(1)), fewest, neighbours,
              labels.mutable_data());
  return labels;
}

py::array levelled(const py::array& array) {
  const Samples rows = view_samples(array);
  require(rows.length < 1 << 30, "the windows are too long");
  return in_precision(fits_float32(rows), [&](const auto&, auto zero) -> py::array {
    py::array_t<decltype(zero)> out({rows.rows, rows.length});
    without_gil(level_rows<decltype(zero)>, rows, out.mutable_data());
    return out;
  });
}

}  // namespace

void bind_sources(py::module_& module) {
  module.def("dense_clusters", clusters);
  module.def("levelled", levelled);
}

}  // namespace pdfast
