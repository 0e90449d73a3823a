// Rows of samples as the caller holds them: any real type, any strides, any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pdfast {

enum class SampleType { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

struct Samples {
  const char* data;
  SampleType type;
  std::size_t rows, length;
  std::ptrdiff_t row_stride, sample_stride;  // bytes
};

// The functions are static so that each instruction set compiles its own copy.

// Calls visit(Sample{}) with the C++ type that `type` stands for.
template <class Visitor>
static void visit_sample_type(SampleType type, const Visitor& visit) {
  switch (type) {
    case SampleType::i8:
      return visit(std::int8_t{});
    case SampleType::u8:
      return visit(std::uint8_t{});
    case SampleType::i16:
      return visit(std::int16_t{});
    case SampleType::u16:
      return visit(std::uint16_t{});
    case SampleType::i32:
      return visit(std::int32_t{});
    case SampleType::u32:
      return visit(std::uint32_t{});
    case SampleType::i64:
      return visit(std::int64_t{});
    case SampleType::u64:
      return visit(std::uint64_t{});
    case SampleType::f32:
      return visit(float{});
    case SampleType::f64:
      return visit(double{});
  }
}

static inline const char* row_start(const Samples& samples, std::size_t row) {
  return samples.data + static_cast<std::ptrdiff_t>(row) * samples.row_stride;
}

template <class Sample>
static Sample sample_at(const Samples& samples, std::size_t row, std::size_t index) {
  const auto offset = static_cast<std::ptrdiff_t>(index) * samples.sample_stride;
  Sample value;
  __builtin_memcpy(&value, row_start(samples, row) + offset, sizeof value);
  return value;
}

}  // namespace pdfast
