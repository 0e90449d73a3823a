#include "bindings/arrays.hpp"
#include "scan/row_means.hpp"
#include "scan/trigger.hpp"

namespace pdfast {
namespace {

using std::size_t;

py::tuple window_peaks(const py::array& array, size_t threads) {
  const Samples windows = view_samples(array);
  py::array_t<std::int64_t> index(windows.rows);
  Doubles mean(windows.rows);
  in_precision(fits_float32(windows), [&](const auto& kernels, auto) {
    without_gil(kernels.peaks, windows, index.mutable_data(), mean.mutable_data(),
                execution_on(threads));
  });
  return py::make_tuple(index, mean);
}

py::tuple trigger_peaks(const py::array& array, size_t begin, size_t end, double level,
                        size_t reach) {
  const Samples channels = view_samples(array);
  require(channels.rows > 0 && end <= channels.length && reach <= 1 << 30 && level > 0,
          "the range is not in the record");
  const std::vector<Peak> peaks = without_gil(find_peaks, channels, begin, end, level, reach);
  py::array_t<std::int64_t> index(peaks.size()), channel(peaks.size());
  Doubles baseline(peaks.size());
  for (size_t i = 0; i < peaks.size(); ++i) {
    index.mutable_at(i) = peaks[i].index;
    channel.mutable_at(i) = peaks[i].channel;
    baseline.mutable_at(i) = peaks[i].baseline;
  }
  return py::make_tuple(index, channel, baseline);
}

Doubles means(const py::array& array) {
  const Samples rows = view_samples(array);
  Doubles result(rows.rows);
  without_gil(row_means, rows, result.mutable_data());
  return result;
}

}  // namespace

void bind_scan(py::module_& module) {
  module.attr("TRIGGER_BLOCK") = kTriggerBlock;
  module.attr("RINGING_REACHES") = kRingingReaches;
  module.def("window_peaks", window_peaks);
  module.def("trigger_peaks", trigger_peaks);
  module.def("row_means", means);
}

}  // namespace pdfast
