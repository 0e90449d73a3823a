// The stretches of a stream that the finder's stages hand to each other.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels.hpp"
#include "tuning.hpp"

namespace pdfast {

// One channel of the samples that the caller still holds. Positions count from the stream's start.
struct HeldChannel {
  double operator[](std::size_t n) const {
    double value = 0;
    visit_sample_type(samples.type, [&](auto sample) {
      value = double(sample_at<decltype(sample)>(samples, row, n - origin));
    });
    return value;
  }
  std::size_t end() const { return origin + samples.length; }

  Samples samples;
  std::size_t row, origin;
};

// The latest values of a stream, with room after them for a kernel's last vectors.
class Trace {
 public:
  std::size_t end() const { return end_; }
  const float* from(std::size_t n) const { return values_.data() + (n - origin_); }
  float operator[](std::size_t n) const { return *from(n); }

  // Where to write the values up to `end`.
  float* extend_to(std::size_t end) {
    if (const std::size_t needed = end - origin_ + 2 * kTraceSlack; needed > values_.size()) {
      values_.reserve(kEpoch + kEpoch / 4);  // at once, so that little is ever copied
      values_.resize(needed);
    }
    return values_.data() + (std::exchange(end_, end) - origin_);
  }

  void forget_before(std::size_t n) {
    if (n < origin_ + (end_ - origin_) / 2) return;  // So that no value is moved often.
    std::copy(from(n), from(end_), values_.data());
    origin_ = n;
  }

 private:
  std::vector<float> values_;
  std::size_t origin_ = 0, end_ = 0;
};

// n - count, or 0 at the start of the stream.
constexpr std::size_t before(std::size_t n, std::size_t count) { return n - std::min(n, count); }

}  // namespace pdfast
