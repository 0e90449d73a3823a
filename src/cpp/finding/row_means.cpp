#include "finding/row_means.hpp"

#include <numeric>
#include <type_traits>

namespace pdfast {
namespace {

// Several partial sums, so that the additions vectorise without being reordered.
template <class Sample>
inline double row_mean(const Samples& x, std::size_t row) {
  using Sum = std::conditional_t<sizeof(Sample) <= 2, std::int64_t, double>;
  constexpr std::size_t chains = 8;
  Sum sums[chains]{};
  std::size_t n = 0;
  for (; n + chains <= x.length; n += chains) {
    for (std::size_t i = 0; i < chains; ++i) sums[i] += Sum(sample_at<Sample>(x, row, n + i));
  }
  for (; n < x.length; ++n) sums[0] += Sum(sample_at<Sample>(x, row, n));
  return double(std::accumulate(sums, sums + chains, Sum{})) / double(x.length);
}

}  // namespace

void row_means(const Samples& rows, double* means) {
  visit_sample_type(rows.type, [&](auto sample) {
    for (std::size_t row = 0; row < rows.rows; ++row)
      means[row] = row_mean<decltype(sample)>(rows, row);
  });
}

}  // namespace pdfast
