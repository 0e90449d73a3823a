// What the stages of the search share. Positions count from the start of the span in hand.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <vector>

#include "kernels.hpp"
#include "runtime/held.hpp"
#include "tuning.hpp"

namespace pdfast {

using Taps = std::vector<float>;  // kShortTaps or kMostTaps, centred

// The value that this share of the others lie below. There has to be one.
inline float quantile(std::vector<float> values, double share) {
  const auto place = values.begin() + std::ptrdiff_t(share * double(values.size() - 1) + 0.5);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

// Floats that start on a cache line, and hold no value until they are written.
class Floats {
 public:
  explicit Floats(size_t size = 0) : lines_(new Line[whole_parts(size, 16) + 1]), size_(size) {}
  float* data() { return reinterpret_cast<float*>(lines_.get()); }
  size_t size() const { return size_; }

 private:
  struct alignas(kCacheLineBytes) Line {
    float values[16];
  };
  std::unique_ptr<Line[]> lines_;
  size_t size_;
};

// The kernels of one instruction set, with the plans that they have made.
class Toolkit {
 public:
  explicit Toolkit(const KernelSet& set) : trace(set.trace), search(set.search) {}

  // Of up to a few hundred values, with kTraceSlack floats after them.
  float median(const float* values, size_t count) const {
    const size_t rank = count / 2;
    float value;
    trace.order_statistics(values, count, &rank, 1, &value);
    return value;
  }

  void filter(const float* x, const Taps& taps, size_t count, float* out) const {
    trace.filter(x - taps.size() / 2, taps.data(), taps.size(), count, out);
  }

  FftPlan& fft(size_t size) {
    auto found = plans_.find(size);
    if (found == plans_.end()) {
      found = plans_.emplace(size, Plan(search.make_fft(size), search.free_fft)).first;
    }
    return *found->second;
  }

  const TraceKernels& trace;
  const SearchKernels& search;

 private:
  using Plan = std::unique_ptr<FftPlan, void (*)(FftPlan*)>;
  std::map<size_t, Plan> plans_;
};

}  // namespace pdfast
