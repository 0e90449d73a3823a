// Takes hum and drift out of a channel. The baseline runs straight from one block's median to the
// next, so it does not lag behind a slope.
#pragma once

#include "level/trace.hpp"

namespace pdfast {

class Baseline {
 public:
  Baseline(const TraceKernels& kernels, std::size_t block) : kernels_(&kernels), block_(block) {}

  // The next block ends here. It may read the block before it, too.
  std::size_t next_end() const { return measured_ + block_; }
  std::size_t needs_from() const { return before(measured_, block_); }

  // Takes the next block, and extends `deviation` to its middle.
  void add_block(const HeldChannel& x, Trace& deviation);

  // Extends `deviation` to the end of the stream.
  void finish(const HeldChannel& x, Trace& deviation);

 private:
  struct Knot {
    std::size_t place;
    double level, slope;
  };

  Knot measure(const HeldChannel& x, std::size_t begin, std::size_t end) const;
  void add_knot(const HeldChannel& x, std::size_t end, Trace& deviation);
  void subtract(const HeldChannel& x, double slope, std::size_t end, Trace& deviation) const;

  const TraceKernels* kernels_;
  std::size_t block_, measured_ = 0;
  Knot knot_{};
};

}  // namespace pdfast
