#include "simd/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>

namespace pdfast {

extern const KernelSet baseline_kernels, avx2_kernels, avx512_kernels;

std::vector<InstructionSet> available_instruction_sets() {
  std::vector<InstructionSet> sets{{"baseline", &baseline_kernels}};
#ifdef PDFAST_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back({"avx2", &avx2_kernels});
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      sets.push_back({"avx512", &avx512_kernels});
    }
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
