// Samples of one channel at their places in a stream: a view of the caller's, or a copy of our own.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/samples.hpp"

namespace pdfast {

using std::size_t;

// n - count, or 0 at the start of the stream.
constexpr size_t before(size_t n, size_t count) { return n - std::min(n, count); }

constexpr size_t whole_parts(size_t count, size_t part) { return (count + part - 1) / part; }

// The places from `begin` up to `end`.
struct Run {
  size_t begin, end;
  size_t size() const { return end - begin; }
};

inline size_t bytes_of(SampleType type) {
  size_t bytes = 0;
  visit_sample_type(type, [&](auto sample) { bytes = sizeof sample; });
  return bytes;
}

inline Samples row_of(Samples samples, size_t row) {
  samples.data = row_start(samples, row), samples.rows = 1;
  return samples;
}

// One row, whose first sample is sample `origin` of the stream.
struct HeldChannel {
  double operator[](size_t n) const {
    double value = 0;
    visit_sample_type(samples.type, [&](auto sample) {
      value = double(sample_at<decltype(sample)>(samples, 0, n - origin));
    });
    return value;
  }
  size_t end() const { return origin + samples.length; }

  Samples part(size_t begin, size_t end) const {
    Samples some = samples;
    some.data += std::ptrdiff_t(begin - origin) * samples.sample_stride, some.length = end - begin;
    return some;
  }

  Samples samples;
  size_t origin;
};

// Keeps samples in the type that they came in, or in float64 once two types have come.
class SampleBuffer {
 public:
  size_t size() const { return bytes_.size() / bytes_of(type_); }

  // All that it holds, as rows of this length.
  Samples rows(size_t length) const {
    const auto bytes = std::ptrdiff_t(bytes_of(type_));
    return {
        bytes_.data(), type_, length ? size() / length : 0, length, std::ptrdiff_t(length) * bytes,
        bytes};
  }
  Samples row() const { return rows(size()); }

  void append(const Samples& row) {
    if (bytes_.empty()) type_ = row.type;
    if (row.type != type_ && type_ != SampleType::f64) {
      SampleBuffer wide;
      wide.append_as<double>(this->row());
      *this = std::move(wide);
    }
    if (row.type != type_) return append_as<double>(row);
    if (size_t(row.sample_stride) == bytes_of(type_)) {
      bytes_.insert(bytes_.end(), row.data, row.data + row.length * bytes_of(type_));
    } else {
      visit_sample_type(type_, [&](auto sample) { append_as<decltype(sample)>(row); });
    }
  }

  void drop_front(size_t count) {
    bytes_.erase(bytes_.begin(), bytes_.begin() + std::ptrdiff_t(count * bytes_of(type_)));
  }
  void move_back(size_t from, size_t to, size_t count) {
    const size_t bytes = bytes_of(type_);
    if (from > to) std::memmove(&bytes_[to * bytes], &bytes_[from * bytes], count * bytes);
  }
  void truncate(size_t count) { bytes_.resize(count * bytes_of(type_)); }
  void clear() { bytes_.clear(); }

 private:
  template <class To>
  void append_as(const Samples& row) {
    const size_t start = bytes_.size();
    bytes_.resize(start + row.length * sizeof(To));
    char* to = bytes_.data() + start;
    visit_sample_type(row.type, [to, row](auto sample) {
      for (size_t n = 0; n < row.length; ++n) {
        const To value = To(sample_at<decltype(sample)>(row, 0, n));
        std::memcpy(to + n * sizeof value, &value, sizeof value);
      }
    });
  }

  std::vector<char> bytes_;
  SampleType type_ = SampleType::f64;
};

}  // namespace pdfast
