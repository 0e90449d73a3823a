// The mean of each row, which brings a sync channel down to a rate that suits the mains.
#pragma once

#include "runtime/samples.hpp"
#include "runtime/tasks.hpp"

namespace pdfast {

void row_means(const Samples& rows, double* means, const Execution& execution);

}  // namespace pdfast
