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

// Keeps a view's arrays alive.
struct ViewArrays {
  static ViewArrays bands(const Doubles& gain, const Integers& edges) {
    return {ViewKind::bands, gain, edges, {}};
  }

  static ViewArrays transient(const Doubles& gain, const Doubles& filter) {
    return {ViewKind::transient, gain, {}, filter};
  }

  ViewKind kind;
  Doubles gain;
  Integers edges;
  Doubles filter;
};

using SupportFields = std::tuple<ViewArrays, Doubles, double>;  // view, vectors, sigma
using OneClassFields =
    std::tuple<SupportFields, Doubles, double, double>;  // .., alpha, offset, scale

bool bands_fit(const Integers& edges, size_t bins, size_t length) {
  const std::int64_t *first = edges.data(), *end = first + edges.size();
  return bins > 0 && size_t(edges.size()) == bins + 1 && *first >= 0 &&
         size_t(end[-1]) <= length / 2 + 1 &&
         std::adjacent_find(first, end, std::greater_equal()) == end;
}

bool profile_fits(size_t taps, size_t bins, size_t length) {
  return taps > 0 && bins % 2 == 1 && bins < 64 && taps + (size_t{1} << bins / 2) <= length + 1;
}

View view_of(const ViewArrays& arrays, size_t length) {
  const auto bins = size_t(arrays.gain.size()), taps = size_t(arrays.filter.size());
  require(arrays.kind == ViewKind::bands ? bands_fit(arrays.edges, bins, length)
                                         : profile_fits(taps, bins, length),
          "the view does not fit pulses of this length");
  return {arrays.kind, bins, arrays.gain.data(), arrays.edges.data(), arrays.filter.data(), taps};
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

Doubles view_pulses(const py::array& array, const ViewArrays& fields, size_t threads) {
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
  py::class_<ViewArrays>(module, "View")
      .def_static("bands", ViewArrays::bands)
      .def_static("transient", ViewArrays::transient);
  module.def("psd", psd);
  module.def("view_pulses", view_pulses);
  module.def("gram", gram);
  module.def("one_class_scores", one_class_scores);
  module.def("kernel_sums", kernel_sums);
}

}  // namespace pdfast
