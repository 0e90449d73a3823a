// Chooses the instruction set at run time.
#pragma once

#include <string>
#include <vector>

#include "kernels.hpp"

namespace pdfast {

struct InstructionSet {
  std::string name;
  const KernelSet* kernels;
};

// Those that this processor runs, slowest first.
std::vector<InstructionSet> available_instruction_sets();

// The one that PDFAST_SIMD names, or else the fastest. Throws std::invalid_argument if the
// variable names one that is not available.
const InstructionSet& active_instruction_set();

}  // namespace pdfast
