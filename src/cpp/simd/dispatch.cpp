#include "simd/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>

#ifdef PDFAST_X86
#include <cpuid.h>
#endif

namespace pdfast {

extern const KernelSet baseline_kernels, avx2_kernels, avx512_kernels;

// It asks the processor itself: with some toolchains, __builtin_cpu_supports always says no.
std::vector<InstructionSet> available_instruction_sets() {
  std::vector<InstructionSet> sets{{"baseline", &baseline_kernels}};
#ifdef PDFAST_X86
  const auto has = [](unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; };
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return sets;
  // These are the registers that the operating system saves when it switches threads.
  constexpr unsigned ymm = 0x06, zmm = 0xe6;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(saved, ymm) || !has(b, bit_AVX2))
    return sets;
  sets.push_back({"avx2", &avx2_kernels});
  if (has(saved, zmm) && has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL)) {
    sets.push_back({"avx512", &avx512_kernels});
  }
#endif
  return sets;
}

const InstructionSet& active_instruction_set() {
  static const InstructionSet active = [] {
    const std::vector<InstructionSet> sets = available_instruction_sets();
    const char* wanted = std::getenv("PDFAST_SIMD");
    if (!wanted || !*wanted) return sets.back();
    std::string names;
    for (const InstructionSet& set : sets) {
      if (set.name == wanted) return set;
      names += (names.empty() ? "" : ", ") + set.name;
    }
    throw std::invalid_argument("PDFAST_SIMD=" + std::string(wanted) +
                                " is not available on this processor, which runs: " + names);
  }();
  return active;
}

}  // namespace pdfast
