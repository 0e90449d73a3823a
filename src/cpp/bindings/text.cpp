#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/arrays.hpp"
#include "text/rows.hpp"

namespace pdfast {
namespace {

using Columns = std::vector<std::pair<bool, std::optional<std::string>>>;

TextFormat text_format(char separator, bool decimal_comma, const Columns& columns) {
  TextFormat format{separator, decimal_comma, {}};
  for (const auto& [numeric, text] : columns) format.columns.push_back({numeric, text});
  return format;
}

py::tuple parse(const TextFormat& format, const py::bytes& content, std::size_t start,
                py::array_t<double, 0> out) {
  const std::string_view text = content;
  const auto numeric = std::count_if(format.columns.begin(), format.columns.end(),
                                     [](const TextColumn& column) { return column.numeric; });
  require(start <= text.size(), "the start is not in the text");
  require(out.ndim() == 2 && out.shape(1) == numeric && numeric > 0,
          "the table needs one column for each column of numbers");
  require(out.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_, "the table is not aligned");
  constexpr py::ssize_t size = sizeof(double);
  const NumberTable table{out.mutable_data(), std::size_t(out.shape(0)), out.strides(0) / size,
                          out.strides(1) / size};
  const TextProgress done = without_gil(parse_rows, text.substr(start), format, table);
  return py::make_tuple(done.rows, done.lines, start + done.bytes);
}

}  // namespace

void bind_text(py::module_& module) {
  py::class_<TextFormat>(module, "TextFormat")
      .def(py::init(&text_format))
      .def("parse", parse, py::arg("text"), py::arg("start"), py::arg("out").noconvert());
}

}  // namespace pdfast
