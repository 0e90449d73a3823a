// What the bindings share: views of NumPy arrays, and calling a kernel without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "simd/dispatch.hpp"

namespace pdfast {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

void bind_spectrum(py::module_& module);
void bind_wavelet(py::module_& module);
void bind_finding(py::module_& module);
void bind_charge(py::module_& module);
void bind_sources(py::module_& module);
void bind_text(py::module_& module);

// A 2-D array of real numbers in native byte order, with at least one column.
Samples view_samples(const py::array& array);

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
