#include <pybind11/complex.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <optional>

#include "bindings/arrays.hpp"

namespace pdfast {
namespace {

using std::size_t;

constexpr double kLeastScale = 1.9;  // just under 6 / pi, the scale of the Nyquist frequency

Scales view_scales(const Doubles& scales, const Samples& x, const Samples& y) {
  require(x.rows == y.rows && x.length == y.length, "the two channels differ in shape");
  const double *first = scales.data(), *last = first + scales.size();
  const auto fits = [&](double scale) { return scale >= kLeastScale && scale <= double(x.length); };
  require(first != last && std::all_of(first, last, fits) && std::is_sorted(first, last),
          "the scales must rise, from that of the Nyquist frequency to the record's length");
  return {first, size_t(scales.size())};
}

CoherenceRows view_rows(const Scales& scales, size_t first, size_t last, double box_rows) {
  require(first < last && last <= scales.count && box_rows >= 0, "the rows are not on the grid");
  return {scales, first, last, box_rows};
}

py::array wavelet_transform(const py::array& first, const std::optional<py::array>& second,
                            const Doubles& grid, size_t threads) {
  const Samples x = view_samples(first), y = view_samples(second.value_or(first));
  require(x.rows == 1, "one record is expected");
  const Scales scales = view_scales(grid, x, y);
  return in_precision(
      fits_float32(x) && fits_float32(y), [&](const auto& kernels, auto real) -> py::array {
        using T = decltype(real);
        py::array_t<std::complex<T>> coefficients({scales.count, x.length});
        without_gil(kernels.wavelet_transform, x, second ? &y : nullptr, scales,
                    reinterpret_cast<T*>(coefficients.mutable_data()), execution_on(threads));
        return std::move(coefficients);
      });
}

py::tuple coherence(const py::array& first, const py::array& second, const Doubles& grid,
                    double box_rows, size_t threads) {
  const Samples x = view_samples(first), y = view_samples(second);
  require(x.rows == 1, "one pair is expected");
  const CoherenceRows rows = view_rows(view_scales(grid, x, y), 0, size_t(grid.size()), box_rows);
  Doubles map({rows.last, x.length}), phase({rows.last, x.length});
  without_gil(active_instruction_set().kernels->coherence, x, y, rows, map.mutable_data(),
              phase.mutable_data(), execution_on(threads));
  return py::make_tuple(map, phase);
}

py::array mirror_features(const py::array& first, const py::array& second, const Doubles& grid,
                          size_t first_row, size_t last_row, double box_rows, double min_phase,
                          size_t threads) {
  const Samples x = view_samples(first), y = view_samples(second);
  const CoherenceRows rows = view_rows(view_scales(grid, x, y), first_row, last_row, box_rows);
  return in_precision(fits_float32(x) && fits_float32(y),
                      [&](const auto& kernels, auto real) -> py::array {
                        py::array_t<decltype(real)> features({x.rows, last_row - first_row});
                        without_gil(kernels.mirror_features, x, y, rows, min_phase,
                                    features.mutable_data(), execution_on(threads));
                        return std::move(features);
                      });
}

}  // namespace

void bind_wavelet(py::module_& module) {
  module.def("wavelet_transform", wavelet_transform);
  module.def("coherence", coherence);
  module.def("mirror_features", mirror_features);
}

}  // namespace pdfast
