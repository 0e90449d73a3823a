#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "finding/finder.hpp"
#include "finding/row_means.hpp"

namespace pdfast {
namespace {

using std::size_t;

py::tuple window_peaks(const py::array& array, size_t threads) {
  const Samples windows = view_samples(array);
  py::array_t<std::int64_t> index(windows.rows);
  Doubles baseline(windows.rows);
  py::array_t<std::int8_t> polarity(windows.rows);
  py::array_t<bool> clipped(windows.rows);
  const WindowPeaks out{index.mutable_data(), baseline.mutable_data(), polarity.mutable_data(),
                        clipped.mutable_data()};
  in_precision(fits_float32(windows), [&](const auto& kernels, auto) {
    without_gil(kernels.peaks, windows, out, execution_on(threads));
  });
  return py::make_tuple(index, baseline, polarity, clipped);
}

Finder make_finder(size_t channels, std::optional<double> level, size_t reach, size_t block) {
  require(
      channels > 0 && level.value_or(1) > 0 && reach <= 1 << 30 && block >= 256 && block <= 1 << 20,
      "the finder's settings are out of range");
  return {active_instruction_set().kernels->trace, channels, level, reach, block};
}

template <class Value>
py::array_t<Value> column(const std::vector<Peak>& peaks, Value Peak::* member) {
  py::array_t<Value> values(peaks.size());
  for (size_t i = 0; i < peaks.size(); ++i) values.mutable_data()[i] = peaks[i].*member;
  return values;
}

py::tuple advance(Finder& finder, const py::array& array, size_t origin, bool last) {
  const Samples held = view_samples(array);
  require(finder.can_take(held, origin), "the finder needs samples that are not held");
  const auto peaks = without_gil([&] { return finder.advance(held, origin, last); });
  return py::make_tuple(column(peaks, &Peak::index), column(peaks, &Peak::channel),
                        column(peaks, &Peak::baseline), column(peaks, &Peak::polarity));
}

Doubles means(const py::array& array) {
  const Samples rows = view_samples(array);
  Doubles result(rows.rows);
  without_gil(row_means, rows, result.mutable_data());
  return result;
}

}  // namespace

void bind_finding(py::module_& module) {
  py::class_<Finder>(module, "Finder")
      .def(py::init(&make_finder))
      .def("advance", advance)
      .def_property_readonly("needs_from", &Finder::needs_from)
      .def_property_readonly("waits_for", &Finder::waits_for)
      .def_property_readonly("sensitivity", &Finder::sensitivity);
  module.def("window_peaks", window_peaks);
  module.def("row_means", means);
}

}  // namespace pdfast
