// Turns the lines of a text table into numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pdfast {

struct TextColumn {
  bool numeric = false;
  // What every cell of any other column must say. Without it, anything but a number may stand.
  std::optional<std::string> text;
};

struct TextFormat {
  char separator;  // A space stands for any run of spaces and tabs.
  bool decimal_comma;
  std::vector<TextColumn> columns;  // Cells after the last of these may hold anything but a number.
};

// A table with one column for each numeric one of the text. Strides count doubles.
struct NumberTable {
  double* values;
  std::size_t rows;
  std::ptrdiff_t row_stride, column_stride;
};

struct TextProgress {
  std::size_t rows = 0, lines = 0, bytes = 0;
};

// Skips empty lines, and stops when the table is full or before a line that does not fit.
TextProgress parse_rows(std::string_view text, const TextFormat& format, const NumberTable& table);

}  // namespace pdfast
