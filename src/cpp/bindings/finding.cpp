#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "finding/finder.hpp"
#include "finding/row_means.hpp"
#include "search/search.hpp"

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

template <class Row, class Value>
py::array_t<Value> column(const std::vector<Row>& rows, Value Row::* member) {
  py::array_t<Value> values(rows.size());
  Value* to = values.mutable_data();
  for (const Row& row : rows) *to++ = row.*member;
  return values;
}

py::tuple advance(Finder& finder, const py::array& array, size_t origin, bool last) {
  const Samples held = view_samples(array);
  require(finder.can_take(held, origin), "the finder needs samples that are not held");
  const auto peaks = without_gil([&] { return finder.advance(held, origin, last); });
  return py::make_tuple(column(peaks, &Peak::index), column(peaks, &Peak::channel),
                        column(peaks, &Peak::baseline), column(peaks, &Peak::polarity));
}

Search make_search(size_t tick, size_t drift_spacing, size_t step_hold) {
  const auto is_power_from = [](size_t n, size_t least) { return n >= least && !(n & (n - 1)); };
  require(is_power_from(tick, kCell) && kSpan % tick == 0 &&
              is_power_from(drift_spacing, kKnotValues * kBlock),
          "the search's settings are out of range");
  return {*active_instruction_set().kernels, tick, drift_spacing, step_hold};
}

py::tuple search(Search& searcher, const py::array& array, size_t origin, size_t end,
                 size_t threads) {
  const Samples held = view_samples(array);
  const size_t begin = searcher.searched_to();
  require(held.rows == 1 && begin % kSpan == 0 && origin <= before(begin, kSpanMargin) &&
              begin < end && end <= origin + held.length,
          "the search needs samples that are not held");
  const Execution execution = execution_on(threads);
  const Findings found =
      without_gil([&] { return searcher.advance(held, origin, end, execution); });
  return py::make_tuple(
      py::make_tuple(column(found.pulses, &Pulse::index), column(found.pulses, &Pulse::length),
                     column(found.pulses, &Pulse::baseline),
                     column(found.pulses, &Pulse::polarity)),
      py::make_tuple(column(found.ticks, &Tick::watched), column(found.ticks, &Tick::has_noise),
                     column(found.ticks, &Tick::plain_level),
                     column(found.ticks, &Tick::sharp_level),
                     column(found.ticks, &Tick::round_level)),
      py::make_tuple(found.slow_sensitivity, found.fast_sensitivity));
}

Doubles means(const py::array& array, size_t threads) {
  const Samples rows = view_samples(array);
  Doubles result(rows.rows);
  without_gil(row_means, rows, result.mutable_data(), execution_on(threads));
  return result;
}

}  // namespace

void bind_finding(py::module_& module) {
  py::class_<Finder>(module, "Finder")
      .def(py::init(&make_finder))
      .def("advance", advance)
      .def("__deepcopy__", [](const Finder& finder, const py::dict&) { return finder; })
      .def_property_readonly("needs_from", &Finder::needs_from)
      .def_property_readonly("waits_for", &Finder::waits_for)
      .def_property_readonly("sensitivity", &Finder::sensitivity);
  py::class_<Search>(module, "Search")
      .def(py::init(&make_search))
      .def("advance", search)
      .def("__deepcopy__", [](const Search& searcher, const py::dict&) { return searcher; });
  module.attr("SEARCH_SPANS") = py::make_tuple(kSpan, kShortestSpan, kSpanMargin);
  module.def("window_peaks", window_peaks);
  module.def("row_means", means);
}

}  // namespace pdfast
