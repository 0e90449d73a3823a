// A libFuzzer target: the text parser stays within its buffers, and its numbers are strtod's.
#include "text/rows.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "text/number.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 2, size - 2);

  double value = 0;
  if (const char* stop = pdfast::read_number(text.data(), text.data() + text.size(), value)) {
    const double expected = std::strtod(std::string(text.data(), stop).c_str(), nullptr);
    const bool same = std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(expected);
    if (!same && !(std::isnan(value) && std::isnan(expected))) std::abort();
  }

  // The first byte chooses the dialect, and the second what each of up to four columns holds.
  pdfast::TextFormat format{",;\t |"[data[0] % 5], (data[0]& 8) != 0, {}};
  std::ptrdiff_t width = 0;
  for (int column = 0; column <= data[0] >> 6; ++column) {
    const int kind = data[1] >> (2 * column) & 3;
    format.columns.push_back(
        {kind < 2, kind == 3 ? std::optional<std::string>("a") : std::nullopt});
    width += kind < 2;
  }
  constexpr std::size_t rows = 8;
  std::vector<double> values(rows * width);
  const auto done = pdfast::parse_rows(text, format, {values.data(), rows, width, 1});
  if (done.rows > rows || done.rows > done.lines || done.bytes > text.size()) std::abort();
  return 0;
}
