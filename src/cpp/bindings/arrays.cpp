#include "bindings/arrays.hpp"

namespace pdfast {
namespace {

SampleType sample_type(const py::dtype& dtype) {
  // SciPy spells the native order out, as '<'.
  constexpr char foreign = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
  require(dtype.byteorder() != foreign, "samples must be in native byte order");
  switch (dtype.normalized_num()) {
    case py::dtype::num_of<std::int8_t>():
      return SampleType::i8;
    case py::dtype::num_of<std::uint8_t>():
      return SampleType::u8;
    case py::dtype::num_of<std::int16_t>():
      return SampleType::i16;
    case py::dtype::num_of<std::uint16_t>():
      return SampleType::u16;
    case py::dtype::num_of<std::int32_t>():
      return SampleType::i32;
    case py::dtype::num_of<std::uint32_t>():
      return SampleType::u32;
    case py::dtype::num_of<std::int64_t>():
      return SampleType::i64;
    case py::dtype::num_of<std::uint64_t>():
      return SampleType::u64;
    case py::dtype::num_of<float>():
      return SampleType::f32;
    case py::dtype::num_of<double>():
      return SampleType::f64;
    default:
      throw py::value_error("samples must be integers, float32 or float64");
  }
}

void raise_if_interrupted() {
  const py::gil_scoped_acquire acquired;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

Samples view_samples(const py::array& array) {
  require(array.ndim() == 2 && array.shape(1) > 0, "samples must be a 2-D array with columns");
  return {static_cast<const char*>(array.data()),
          sample_type(array.dtype()),
          std::size_t(array.shape(0)),
          std::size_t(array.shape(1)),
          array.strides(0),
          array.strides(1)};
}

Samples view_frame(const py::array& array, std::size_t frame) {
  require(array.ndim() == 3 && frame < std::size_t(array.shape(0)), "samples must be a 3-D array");
  return {static_cast<const char*>(array.data()) + py::ssize_t(frame) * array.strides(0),
          sample_type(array.dtype()),
          std::size_t(array.shape(1)),
          std::size_t(array.shape(2)),
          array.strides(1),
          array.strides(2)};
}

Execution execution_on(std::size_t threads) {
  require(threads > 0, "threads must be positive");
  const auto main = py::module_::import("threading").attr("main_thread")().attr("ident");
  const bool gets_signals = main.cast<unsigned long>() == PyThread_get_thread_ident();
  return {threads, gets_signals ? raise_if_interrupted : nullptr};
}

}  // namespace pdfast
