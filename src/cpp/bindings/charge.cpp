#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "charge/band_pass.hpp"

namespace pdfast {
namespace {

using std::size_t;

py::tuple band_passed(const py::array& array, size_t halvings,
                      const std::array<Biquad, 2>& sections, size_t cell) {
  const Samples rows = view_samples(array);
  require(halvings < 32 && cell > 0, "the band-pass's settings are out of range");
  const size_t length = halved_length(rows.length, halvings), cells = (length - 1) / cell + 1;
  py::array_t<float> filtered({rows.rows, length}), peaks({rows.rows, cells});
  float *values = filtered.mutable_data(), *largest = peaks.mutable_data();
  const KernelSet& kernels = *active_instruction_set().kernels;
  without_gil([&] {
    band_pass(kernels, rows, halvings, sections, values);
    for (size_t row = 0; row < rows.rows; ++row) {
      cell_peaks(values + row * length, length, cell, largest + row * cells);
    }
  });
  return py::make_tuple(filtered, peaks);
}

}  // namespace

void bind_charge(py::module_& module) { module.def("band_pass", band_passed); }

}  // namespace pdfast
