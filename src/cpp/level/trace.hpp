// The latest values of a stream, with room after them for a kernel's last vectors.
#pragma once

#include <utility>

#include "kernels.hpp"
#include "runtime/held.hpp"

namespace pdfast {

class Trace {
 public:
  size_t end() const { return end_; }
  const float* from(size_t n) const { return values_.data() + (n - origin_); }
  float operator[](size_t n) const { return *from(n); }

  // Where to write the values up to `end`.
  float* extend_to(size_t end) {
    values_.resize(std::max(values_.size(), end - origin_ + 2 * kTraceSlack));
    return values_.data() + (std::exchange(end_, end) - origin_);
  }

  void forget_before(size_t n) {
    if (n < origin_ + (end_ - origin_) / 2) return;  // So that no value is moved often.
    std::copy(from(n), from(end_), values_.data());
    origin_ = n;
  }

 private:
  std::vector<float> values_;
  size_t origin_ = 0, end_ = 0;
};

}  // namespace pdfast
