#include <pybind11/stl.h>

#include "bindings/arrays.hpp"

namespace {

// For LibSVM's print callback. One written in Python would swallow a KeyboardInterrupt.
void discard_text(const char*) {}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("DISCARD_TEXT_ADDRESS") = reinterpret_cast<std::uintptr_t>(&discard_text);
  module.def(
      "instruction_set", [] { return pdfast::active_instruction_set().name; },
      "The name of the vector instructions in use: 'baseline', 'avx2' or 'avx512'.");
  module.def(
      "instruction_sets",
      [] {
        std::vector<std::string> names;
        for (const auto& set : pdfast::available_instruction_sets()) names.push_back(set.name);
        return names;
      },
      "The names of the instruction sets that this processor runs, the slowest first.");
  pdfast::bind_spectrum(module);
  pdfast::bind_wavelet(module);
  pdfast::bind_acquire(module);
  pdfast::bind_pulses(module);
  pdfast::bind_pattern(module);
  pdfast::bind_sources(module);
  pdfast::bind_text(module);
}
