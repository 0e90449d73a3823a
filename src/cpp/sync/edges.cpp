#include "sync/edges.hpp"

#include <utility>

#include "search/search.hpp"

namespace pdfast {

EdgeFinder::EdgeFinder(double fs) : cell_(power_of_two(fs * kEdgeCellSeconds, kCell, 1 << 12)) {}

void EdgeFinder::feed(const TraceKernels& kernels, const Samples& row) {
  const HeldChannel values{row, 0};
  const size_t block = kEdgeBlockCells * cell_;
  for (size_t begin = 0, end; begin < row.length; begin = end) {
    end = std::min(begin + block - rest_.size(), row.length);
    if (end - begin == block) {
      examine(kernels, values.part(begin, end));
      continue;
    }
    rest_.append(values.part(begin, end));
    if (rest_.size() == block) examine(kernels, rest_.row()), rest_.clear();
  }
}

void EdgeFinder::close(const TraceKernels& kernels) {
  if (rest_.size()) examine(kernels, rest_.row()), rest_.clear();
  end_edge();
}

void EdgeFinder::examine(const TraceKernels& kernels, const Samples& block) {
  Floats memory(block.length + 2 * kTraceSlack);
  float* const x = memory.data() + kTraceSlack;
  kernels.subtract_line(block, 0, 0, block.length, 0, 0, x);
  x[-1] = std::isnan(last_) ? x[0] : last_, last_ = x[block.length - 1];

  // Each cell has the sample before it too, so that no step falls between two.
  const size_t cells = whole_parts(block.length, cell_);
  std::vector<float> lows(cells), highs(cells), ranges(cells);
  for (size_t i = 0; i < cells; ++i) {
    const size_t count = std::min(cell_, block.length - i * cell_) + 1;
    kernels.range(x + i * cell_ - 1, count, &lows[i], &highs[i]);
    ranges[i] = highs[i] - lows[i];
    least_ = std::min(least_, lows[i]), most_ = std::max(most_, highs[i]);
  }
  std::nth_element(ranges.begin(), ranges.begin() + std::ptrdiff_t(cells / 4), ranges.end());
  const float least = std::max(kEdgeOverUsual * ranges[cells / 4], kEdgeShare * (most_ - least_));

  for (size_t i = 0; i < cells; ++i) {
    if (!(highs[i] - lows[i] > least)) {
      end_edge();
      continue;
    }
    if (!start_) {
      size_t n = i * cell_;
      level_ = low_ = high_ = (x + n)[-1];
      while (n + 1 < block.length && std::abs(x[n] - level_) < (highs[i] - lows[i]) / 4) ++n;
      start_ = examined_ + n;
    }
    low_ = std::min(low_, lows[i]), high_ = std::max(high_, highs[i]);
  }
  examined_ += block.length;
}

void EdgeFinder::end_edge() {
  if (!start_) return;
  const float step = high_ - level_ > level_ - low_ ? high_ - level_ : low_ - level_;
  edges.push_back({*std::exchange(start_, std::nullopt), step, std::max(-low_, high_)});
}

}  // namespace pdfast
