// Moves between lanes.
#pragma once

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

// Lane i of the result is lane Pattern::source(i, lanes) of a followed by b.
template <class Pattern, class V, size_t... Lane>
PDFAST_INLINE V shuffle(V a, V b, std::index_sequence<Lane...>) {
  return __builtin_shufflevector(a, b, Pattern::source(Lane, sizeof...(Lane))...);
}

template <class Pattern, class V>
PDFAST_INLINE V shuffle(V a, V b) {
  return shuffle<Pattern>(a, b, std::make_index_sequence<kLanes<Scalar<V>>>{});
}

// Within each run of `Run` lanes: a0 b0 a1 b1 ... from the run's first (0) or second (1) half.
template <size_t Half, size_t Run>
struct Interleave {
  static constexpr int source(size_t lane, size_t lanes) {
    return int(lane / Run * Run + Half * Run / 2 + lane % Run / 2 + lane % 2 * lanes);
  }
};

// Takes the even (0) or odd (1) blocks of `Block` lanes from a and b in turn.
template <size_t Odd, size_t Block>
struct AlternateBlocks {
  static constexpr int source(size_t lane, size_t lanes) {
    return int((lane & ~Block) + Odd * Block + (lane & Block ? lanes : 0));
  }
};

// a0, then b backwards without b0: the elements at -i, where a holds those from 0 and b those
// before them.
struct Reflect {
  static constexpr int source(size_t lane, size_t lanes) {
    return int(lane ? 2 * lanes - lane : 0);
  }
};

template <size_t Block, class V, size_t N>
PDFAST_INLINE void exchange_blocks(V (&rows)[N]) {
  if constexpr (Block < N) {
    PDFAST_UNROLL
    for (size_t row = 0; row < N; ++row) {
      if (row & Block) continue;
      const V a = rows[row], b = rows[row + Block];
      rows[row] = shuffle<AlternateBlocks<0, Block>>(a, b);
      rows[row + Block] = shuffle<AlternateBlocks<1, Block>>(a, b);
    }
    exchange_blocks<2 * Block>(rows);
  }
}

// Transposes a square of vectors: first inside each 16 bytes, where every instruction set has a
// cheap interleave, then whole blocks.
template <class V, size_t N>
PDFAST_INLINE void transpose(V (&rows)[N]) {
  static_assert(N == kLanes<Scalar<V>>);
  constexpr size_t run = 16 / sizeof(Scalar<V>);
  PDFAST_UNROLL
  for (size_t round = 1; round < run; round *= 2) {
    V mixed[N];
    PDFAST_UNROLL
    for (size_t row = 0; row < N; row += 2) {
      const size_t from = row / run * run + row % run / 2;
      mixed[row] = shuffle<Interleave<0, run>>(rows[from], rows[from + run / 2]);
      mixed[row + 1] = shuffle<Interleave<1, run>>(rows[from], rows[from + run / 2]);
    }
    PDFAST_UNROLL
    for (size_t row = 0; row < N; ++row) rows[row] = mixed[row];
  }
  exchange_blocks<run>(rows);
}

}  // namespace pdfast::PDFAST_ISA
