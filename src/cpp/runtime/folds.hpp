#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

namespace pdfast {

using std::size_t;

// Several partial results, so that the steps vectorise without being reordered.
template <class Term, class Combine>
double folded(size_t count, double start, const Term& term, const Combine& combine) {
  constexpr size_t chains = 8;
  double parts[chains];
  std::fill_n(parts, chains, start);
  size_t n = 0;
  for (; n + chains <= count; n += chains) {
    for (size_t i = 0; i < chains; ++i) parts[i] = combine(parts[i], term(n + i));
  }
  for (; n < count; ++n) parts[0] = combine(parts[0], term(n));
  return std::accumulate(parts + 1, parts + chains, parts[0], combine);
}

template <class Term>
double sum_of(size_t count, const Term& term) {
  return folded(count, 0, term, std::plus<>());
}

}  // namespace pdfast
