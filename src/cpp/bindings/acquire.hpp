#pragma once

#include "acquire/meter.hpp"
#include "bindings/arrays.hpp"

namespace pdfast {

// The responses, and the columns of the steps.
py::tuple reading_columns(const MeterReading& reading, const MeterPlan& plan);

}  // namespace pdfast
