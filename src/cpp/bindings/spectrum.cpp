#include <pybind11/stl.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>

#include "bindings/arrays.hpp"

namespace pdfast {
namespace {

using std::size_t;

using Integers = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;
using ViewFields = std::tuple<Doubles, Integers, Doubles>;      // gain, edges, filter
using SupportFields = std::tuple<ViewFields, Doubles, double>;  // view, vectors, sigma
using OneClassFields =
    std::tuple<SupportFields, Doubles, double, double>;  // .., alpha, offset, scale

View view_of(const ViewFields& fields, size_t length) {
  const auto& [gain, edges, filter] = fields;
  const View view{size_t(gain.size()), gain.data(), edges.data(), filter.data(),
                  size_t(filter.size())};
  const std::int64_t* end = view.edges + edges.size();
  const bool fits = view.taps > 0
                        ? view.bins % 2 == 1 && view.bins < 64 &&
                              view.taps + (size_t{1} << view.bins / 2) <= length + 1
                        : view.bins > 0 && size_t(edges.size()) == view.bins + 1 &&
                              view.edges[0] >= 0 && size_t(end[-1]) <= length / 2 + 1 &&
                              std::adjacent_find(view.edges, end, std::greater_equal()) == end;
  require(fits, "the view does not fit pulses of this length");
  return view;
}

Support support_of(const SupportFields& fields, size_t length) {
  const auto& [view_fields, vectors, sigma] = fields;
  const View view = view_of(view_fields, length);
  require(vectors.ndim() == 2 && vectors.size() > 0 && size_t(vectors.shape(1)) == view.bins,
          "the support vectors do not fit the view");
  return {view, vectors.data(), size_t(vectors.shape(0)), sigma};
}

py::array psd(const py::array& array, size_t threads) {
  const Samples pulses = view_samples(array);
  return in_precision(fits_float32(pulses), [&](const auto& kernels, auto real) -> py::array {
    py::array_t<decltype(real)> spectra({pulses.rows, pulses.length / 2 + 1});
    without_gil(kernels.psd, pulses, spectra.mutable_data(), execution_on(threads));
    return std::move(spectra);
  });
}

Doubles view_pulses(const py::array& array, const ViewFields& fields, size_t threads) {
  const Samples pulses = view_samples(array);
  const View view = view_of(fields, pulses.length);
  Doubles values({pulses.rows, view.bins});
  without_gil(active_instruction_set().kernels->view_pulses, pulses, view, values.mutable_data(),
              execution_on(threads));
  return values;
}

py::array gram(const py::array& rows, const std::optional<py::array>& columns, double sigma,
               size_t threads) {
  const Samples p = view_samples(rows), q = view_samples(columns.value_or(rows));
  require(p.length == q.length, "the spectra differ in length");
  return in_precision(fits_float32(p) && fits_float32(q),
                      [&](const auto& kernels, auto real) -> py::array {
                        py::array_t<decltype(real)> matrix({p.rows, q.rows});
                        without_gil(kernels.gram, p, columns ? &q : nullptr, sigma,
                                    matrix.mutable_data(), execution_on(threads));
                        return std::move(matrix);
                      });
}

Doubles one_class_scores(const py::array& array, const std::vector<OneClassFields>& models,
                         bool least_only, size_t threads) {
  const Samples pulses = view_samples(array);
  require(!models.empty(), "there are no views");
  std::vector<OneClassModel> views;
  for (const auto& [fields, alpha, offset, scale] : models) {
    views.push_back({support_of(fields, pulses.length), alpha.data(), offset, scale});
    require(size_t(alpha.size()) == views.back().support.count,
            "alpha does not fit the support vectors");
  }
  Doubles scores({pulses.rows, least_only ? 1 : views.size()});
  in_precision(fits_float32(pulses), [&](const auto& kernels, auto) {
    without_gil(kernels.one_class_scores, pulses, views.data(), views.size(), least_only,
                scores.mutable_data(), execution_on(threads));
  });
  return scores;
}

Doubles kernel_sums(const py::array& array, const SupportFields& fields,
                    const Doubles& coefficients, size_t threads) {
  const Samples pulses = view_samples(array);
  const Support support = support_of(fields, pulses.length);
  require(coefficients.ndim() == 2 && size_t(coefficients.shape(1)) == support.count,
          "the coefficients do not fit the support vectors");
  const auto count = size_t(coefficients.shape(0));
  Doubles sums({pulses.rows, count});
  in_precision(fits_float32(pulses), [&](const auto& kernels, auto) {
    without_gil(kernels.kernel_sums, pulses, support, coefficients.data(), count,
                sums.mutable_data(), execution_on(threads));
  });
  return sums;
}

}  // namespace

void bind_spectrum(py::module_& module) {
  module.def("psd", psd);
  module.def("view_pulses", view_pulses);
  module.def("gram", gram);
  module.def("one_class_scores", one_class_scores);
  module.def("kernel_sums", kernel_sums);
}

}  // namespace pdfast
