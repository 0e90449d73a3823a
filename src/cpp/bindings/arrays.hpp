// What the bindings share: views of NumPy arrays, and calling a kernel without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "simd/dispatch.hpp"

namespace pdfast {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Integers = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

void bind_spectrum(py::module_& module);
void bind_wavelet(py::module_& module);
void bind_acquire(py::module_& module);
void bind_pulses(py::module_& module);
void bind_pattern(py::module_& module);
void bind_sources(py::module_& module);
void bind_text(py::module_& module);

// A 2-D array of real numbers in native byte order, with at least one column.
Samples view_samples(const py::array& array);

// The rows of one frame of a 3-D array. They may be empty.
Samples view_frame(const py::array& array, std::size_t frame);

// One member of each row, as an array.
template <class Rows, class Row, class Value>
auto column(const Rows& rows, Value Row::* member) {
  using Item = std::conditional_t<std::is_same_v<Value, std::size_t>, std::int64_t, Value>;
  py::array_t<Item> values(rows.size());
  Item* to = values.mutable_data();
  for (const auto& row : rows) *to++ = Item(row.*member);
  return values;
}

// Polls for Ctrl-C, if this is the thread that Python gives signals to.
Execution execution_on(std::size_t threads);

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// float32 holds these exactly.
inline bool fits_float32(const Samples& samples) {
  bool fits = false;
  visit_sample_type(samples.type, [&](auto sample) { fits = sizeof sample <= 2; });
  return fits || samples.type == SampleType::f32;
}

// Calls use(kernels, T{}) with the kernels of the chosen precision T.
template <class Use>
auto in_precision(bool float32, const Use& use) {
  const KernelSet& set = *active_instruction_set().kernels;
  return float32 ? use(set.float32, float{}) : use(set.float64, double{});
}

template <class Kernel, class... Arguments>
auto without_gil(Kernel kernel, const Arguments&... arguments) {
  const py::gil_scoped_release released;
  return kernel(arguments...);
}

}  // namespace pdfast
