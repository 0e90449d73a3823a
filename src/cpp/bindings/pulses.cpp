#include <pybind11/stl.h>

#include "acquire/meter.hpp"
#include "acquire/traces.hpp"
#include "bindings/acquire.hpp"
#include "pulses/lags.hpp"
#include "pulses/windows.hpp"
#include "runtime/errors.hpp"

namespace pdfast {
namespace {

using namespace py::literals;

const KernelSet& kernels() { return *active_instruction_set().kernels; }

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

py::object levelled(const py::array& array) {
  const Samples rows = view_samples(array);
  const size_t count = rows.rows * rows.length;
  py::array_t<float> out(count + kTraceSlack);
  without_gil(level_windows, kernels(), rows, out.mutable_data());
  return out[py::slice(0, py::ssize_t(count), 1)].attr("reshape")(rows.rows, rows.length);
}

py::dict window_figures(const py::array& array, size_t threads) {
  const Samples windows = view_samples(array);
  std::vector<WindowFigures> all(windows.rows);
  without_gil(measure_windows, kernels(), windows, all.data(), execution_on(threads));
  using F = WindowFigures;
  return py::dict("low"_a = column(all, &F::low), "high"_a = column(all, &F::high),
                  "mean"_a = column(all, &F::mean), "fingerprint"_a = column(all, &F::fingerprint),
                  "changes"_a = column(all, &F::changes), "rms"_a = column(all, &F::rms),
                  "hiss"_a = column(all, &F::hiss), "rise"_a = column(all, &F::rise),
                  "fall"_a = column(all, &F::fall), "area"_a = column(all, &F::area),
                  "crest"_a = column(all, &F::crest), "flank"_a = column(all, &F::flank));
}

py::array_t<float> shapes(const py::array& array, std::vector<float> taps,
                          std::vector<size_t> starts, const std::optional<Doubles>& neighbours,
                          size_t threads) {
  const Samples windows = view_samples(array);
  require(!taps.empty() && taps.size() <= windows.length && !starts.empty() &&
              std::is_sorted(starts.begin(), starts.end()) &&
              starts.back() <= (windows.length + 1 - taps.size()) / 2 &&
              (!neighbours || size_t(neighbours->size()) == 3 * windows.rows),
          "the shapes' settings are out of range");
  py::array_t<float> out({windows.rows, starts.size()});
  const ShapePlan plan{std::move(taps), std::move(starts),
                       neighbours ? neighbours->data() : nullptr};
  without_gil(shapes_of, kernels(), windows, plan, out.mutable_data(), execution_on(threads));
  return out;
}

std::optional<size_t> first_bad_sample(const py::array& array) {
  const Samples rows = view_samples(array);
  size_t first = rows.length;
  for (size_t row = 0; row < rows.rows; ++row) {
    first = std::min(first, kernels().trace.first_beyond(rows, row, kLargestSample));
  }
  return first < rows.length ? std::optional(first) : std::nullopt;
}

py::array_t<float> band_passed_rows(const py::array& array, const BandPass& filter) {
  const Samples rows = view_samples(array);
  const size_t length = halved_length(rows.length, filter.halvings) + filter.run_out();
  py::array_t<float> filtered({rows.rows, length});
  for (size_t row = 0; row < rows.rows; ++row) {
    std::copy_n(band_passed(kernels(), row_of(rows, row), filter).data(), length,
                filtered.mutable_data(row));
  }
  return filtered;
}

// Each window is a frame of its own, with one pulse at its place.
py::tuple metered_windows(const py::array& array, const Integers& places, const MeterPlan& plan) {
  const Samples windows = view_samples(array);
  require(size_t(places.size()) == windows.rows, "each window needs a place");
  MeterReading all;
  for (size_t row = 0; row < windows.rows; ++row) {
    const size_t crest = size_t(places.data()[row]);
    require(crest < windows.length, "a place lies outside its window");
    all.append(read_block(kernels(), plan, {row_of(windows, row), 0}, row, {0, windows.length},
                          {Pulse{crest, 0, {}, 0, 0, 0}}));
  }
  return reading_columns(all, plan);
}

void require_under(const Integers& values, size_t count, size_t limit) {
  const auto is_inside = [&](std::int64_t value) { return size_t(value) < limit; };
  require(size_t(values.size()) == count &&
              std::all_of(values.data(), values.data() + count, is_inside),
          "a row or a place lies outside the windows");
}

// Of pulses at these rows and places, in frames that are all at hand.
py::array_t<std::int16_t> traces(const py::array& array, const Integers& rows,
                                 const Integers& crests, const Doubles& amplitudes,
                                 const Doubles& baselines, const TracePlan& plan) {
  const Samples frames = view_samples(array);
  const size_t count = size_t(rows.size());
  require_under(rows, count, frames.rows), require_under(crests, count, frames.length);
  require(amplitudes.size() == rows.size() && baselines.size() == rows.size(),
          "each pulse needs an amplitude and a baseline");
  py::array_t<std::int16_t> out({count, plan.length});
  for (size_t i = 0; i < count; ++i) {
    const Pulse pulse{size_t(crests.data()[i]), 0, {}, amplitudes.data()[i],
                      baselines.data()[i],      0};
    cut_trace(kernels(), plan, {row_of(frames, size_t(rows.data()[i])), 0}, pulse,
              out.mutable_data(i));
  }
  return out;
}

TracePlan trace_plan(size_t halvings, size_t before, size_t length) {
  require(halvings < 24 && before < length && length < 1 << 24,
          "the traces' settings are out of range");
  return {halvings, before, length};
}

using Compared = std::tuple<py::array, Integers, Integers>;  // windows, rows and crests

Doubles lags(const Compared& first, const Compared& second, size_t length, size_t threads) {
  const size_t pairs = size_t(std::get<1>(first).size());
  const auto checked = [&](const Compared& own) {
    const auto& [array, rows, crests] = own;
    const Samples windows = view_samples(array);
    require_under(rows, pairs, windows.rows), require_under(crests, pairs, windows.length);
    return LagWindows{windows, rows.data(), crests.data()};
  };
  require(length >= 8 && length <= 1 << 16, "the length is out of range");
  Doubles out(pairs);
  without_gil(lags_of, kernels(), checked(first), checked(second), pairs, length,
              out.mutable_data(), execution_on(threads));
  return out;
}

BandPass band_pass(size_t halvings, const std::array<double, 12>& sections, size_t settling) {
  require(halvings < 32 && settling > 0 && settling < 1 << 24,
          "the band-pass's settings are out of range");
  return {halvings, sections, settling};
}

MeterPlan meter_plan(const BandPass& filter, size_t cell, size_t before, size_t length) {
  require(cell > 0 && cell <= filter.run_out() && length > 0,
          "the meter's settings are out of range");
  return {filter, cell, before, length};
}

}  // namespace

void bind_pulses(py::module_& module) {
  module.def("window_peaks", window_peaks);
  module.def("levelled", levelled);
  module.def("window_figures", window_figures);
  module.def("shapes", shapes);
  module.def("first_bad_sample", first_bad_sample);
  module.def("band_passed", band_passed_rows);
  py::class_<BandPass>(module, "BandPass").def(py::init(&band_pass));
  module.def("traces", traces);
  module.def("lags", lags);
  module.attr("TRACE_CREST") = kTraceCrest;
  py::class_<TracePlan>(module, "TracePlan").def(py::init(&trace_plan));
  module.def("metered_windows", metered_windows);
  py::class_<MeterPlan>(module, "MeterPlan").def(py::init(&meter_plan));
}

}  // namespace pdfast
