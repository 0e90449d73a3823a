#include "bindings/arrays.hpp"
#include "pattern/delays.hpp"
#include "pattern/dependence.hpp"
#include "pattern/regularity.hpp"
#include "pattern/swell.hpp"

namespace pdfast {
namespace {

using Singles = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Complexes = py::array_t<std::complex<double>, py::array::c_style | py::array::forcecast>;

bool are_finite(const Doubles& values) {
  return std::all_of(values.data(), values.data() + values.size(),
                     [](double v) { return std::abs(v) < 1e12; });
}

double swell(const Singles& levels, const Doubles& turns, double length) {
  require(levels.size() == turns.size() && are_finite(turns), "each level needs a time");
  return without_gil(swell_of, levels.data(), turns.data(), size_t(turns.size()), length);
}

Times times_of(const Doubles& time_s, double hertz) {
  const Times times{time_s.data(), size_t(time_s.size()), hertz};
  const double* end = times.seconds + times.count;
  const bool are_valid =
      times.are_known()
          ? std::all_of(times.seconds, end, [](double t) { return std::abs(t) < 1e100; }) &&
                std::is_sorted(times.seconds, end)
          : std::all_of(times.seconds, end, [](double t) { return std::isnan(t); });
  require(are_valid && hertz >= 0 && hertz < 1e100,
          "the pulses' times are out of range or of order");
  return times;
}

template <class Item, class Values>
py::array_t<Item> array_of(const Values& values) {
  py::array_t<Item> array(values.size());
  std::copy(values.begin(), values.end(), array.mutable_data());
  return array;
}

py::object dependence(const Doubles& time_s, double hertz, const Doubles& phase_deg,
                      const Doubles& height, const Doubles& size_rank, const Complexes& expected,
                      double false_alarm, double least_strength) {
  const py::ssize_t count = time_s.size();
  require(phase_deg.size() == count && height.size() == count && size_rank.size() == count &&
              expected.size() == kHarmonics && are_finite(phase_deg),
          "each pulse needs a phase and a height");
  const PhasedPulses pulses{times_of(time_s, hertz), phase_deg.data(), height.data(),
                            size_rank.data(), expected.data()};
  const auto found = without_gil(dependence_of, pulses, false_alarm, least_strength);
  if (!found) return py::none();
  constexpr const char* names[] = {"count", "polarity", "size"};
  return py::make_tuple(names[found->quantity], found->harmonic, found->strength,
                        found->log_p_margin, found->is_whole, found->agreeing_cycles);
}

py::tuple repetition(const Doubles& time_s, double hertz, const Doubles& phase_deg, double degrees,
                     double least_share) {
  require(phase_deg.size() == time_s.size(), "each pulse needs a phase, which may be NaN");
  const Times times = times_of(time_s, hertz);
  const auto [close, near] = recurrences_of(times, degrees);
  const size_t count = count_in_each_cycle(times);
  return py::make_tuple(close, near,
                        count ? count : firings_of(times, phase_deg.data(), least_share));
}

py::list crowded(const Doubles& delays, double jitter, size_t fewest) {
  const Times rising = times_of(delays, 0);
  require(rising.count == 0 || (rising[0] >= 0 && jitter >= 0), "a delay cannot be negative");
  py::list found;
  for (const CrowdedDelay& one : crowded_delays(rising.seconds, rising.count, jitter, fewest)) {
    found.append(py::make_tuple(one.delay, one.width, one.begin, one.end, one.count, one.nearby));
  }
  return found;
}

}  // namespace

void bind_pattern(py::module_& module) {
  module.def("swell", swell);
  module.def("dependence", dependence);
  module.def("repetition", repetition);
  module.def("crowded_delays", crowded);
  module.def("spacing_tolerance", spacing_tolerance);
  module.def("commonest_spacing",
             [](const Doubles& time_s) { return commonest_spacing(times_of(time_s, 0)); });
  module.def("evenly_spaced", [](const Doubles& time_s, double hertz) {
    return array_of<bool>(without_gil(evenly_spaced, times_of(time_s, hertz)));
  });
  module.def("event_starts", [](const Doubles& time_s, double hertz) {
    return array_of<py::ssize_t>(times_of(time_s, hertz).event_starts());
  });
  module.def("cycle_starts", [](const Doubles& time_s, double hertz) {
    return array_of<py::ssize_t>(times_of(time_s, hertz).cycle_starts());
  });
  module.attr("HARMONICS") = kHarmonics;
  const auto& lobes = kLobeHarmonics;
  module.attr("LOBE_HARMONICS") = py::make_tuple(lobes[0], lobes[1], lobes[2], lobes[3]);
}

}  // namespace pdfast
