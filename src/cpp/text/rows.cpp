#include "text/rows.hpp"

#include "text/number.hpp"

namespace pdfast {
namespace {

// Walks along the cells of a text. A cell ends at a separator, a line's end or the text's end.
class Cells {
 public:
  Cells(std::string_view text, const TextFormat& format)
      : at_(text.data()),
        end_(text.data() + text.size()),
        separator_(format.separator),
        decimal_comma_(format.decimal_comma) {}

  const char* position() const { return at_; }
  void return_to(const char* position) { at_ = position; }
  bool at_text_end() const { return at_ == end_; }
  bool at_line_end() const { return at_ == end_ || *at_ == '\n'; }
  void next_line() { at_ += at_ != end_; }

  bool take_number(double& value) {
    skip_padding();
    if (decimal_comma_ || (at_ != end_ && *at_ == '"')) {
      const std::optional<std::string_view> cell = take_text();
      return cell && is_number(*cell, value);
    }
    const char* stop = read_number(at_, end_, value);
    if (!stop) return false;
    at_ = stop;
    return leave_cell();
  }

  // Gives nothing if the cell's quotes are not closed, or if something follows them.
  std::optional<std::string_view> take_text() {
    skip_padding();
    const bool quoted = at_ != end_ && *at_ == '"';
    at_ += quoted;
    const char* begin = at_;
    if (quoted) {
      while (!at_line_end() && (*at_ != '"' || at_doubled_quote())) at_ += 1 + (*at_ == '"');
      if (at_line_end()) return std::nullopt;
    } else {
      while (!at_line_end() && *at_ != separator_ && !(spaced() && *at_ == '\t')) ++at_;
    }
    const char* stop = at_;
    at_ += quoted;
    while (begin != stop && is_padding(*begin)) ++begin;
    while (begin != stop && is_padding(stop[-1])) --stop;
    if (!leave_cell()) return std::nullopt;
    return std::string_view(begin, stop - begin);
  }

  bool is_number(std::string_view cell, double& value) {
    if (decimal_comma_) {
      pointed_.assign(cell);
      for (char& c : pointed_) {
        if (c == '.') return false;  // Among decimal commas, a point may group thousands.
        if (c == ',') c = '.';
      }
      cell = pointed_;
    }
    const char* end = cell.data() + cell.size();
    return read_number(cell.data(), end, value) == end;
  }

 private:
  bool spaced() const { return separator_ == ' '; }
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  bool at_doubled_quote() const { return end_ - at_ > 1 && at_[1] == '"'; }

  void skip_padding() {
    while (at_ != end_ && is_padding(*at_)) ++at_;
  }

  // Says whether the cell ends here, and if so moves on to the next one.
  bool leave_cell() {
    const char* stop = at_;
    skip_padding();
    if (at_line_end()) return true;
    return spaced() ? at_ != stop : *at_++ == separator_;
  }

  const char* at_;
  const char* const end_;
  const char separator_;
  const bool decimal_comma_;
  std::string pointed_;
};

bool take_other_cell(Cells& cells, const std::optional<std::string>& expected) {
  const std::optional<std::string_view> cell = cells.take_text();
  double unused;
  return cell && (expected ? *cell == *expected : !cells.is_number(*cell, unused));
}

bool take_row(Cells& cells, const TextFormat& format, double* row, std::ptrdiff_t stride) {
  std::ptrdiff_t place = 0;
  for (const TextColumn& column : format.columns) {
    if (!(column.numeric ? cells.take_number(row[stride * place++])
                         : take_other_cell(cells, column.text)))
      return false;
  }
  while (!cells.at_line_end()) {
    if (!take_other_cell(cells, std::nullopt)) return false;
  }
  return true;
}

bool take_empty_row(Cells& cells) {
  while (!cells.at_line_end()) {
    if (cells.take_text() != std::string_view()) return false;
  }
  return true;
}

}  // namespace

TextProgress parse_rows(std::string_view text, const TextFormat& format, const NumberTable& table) {
  Cells cells(text, format);
  TextProgress done;
  while (!cells.at_text_end() && done.rows < table.rows) {
    const char* line = cells.position();
    double* row = table.values + std::ptrdiff_t(done.rows) * table.row_stride;
    if (take_row(cells, format, row, table.column_stride)) {
      ++done.rows;
    } else {
      cells.return_to(line);
      if (!take_empty_row(cells)) break;
    }
    cells.next_line();
    ++done.lines;
    done.bytes = cells.position() - text.data();
  }
  return done;
}

}  // namespace pdfast
