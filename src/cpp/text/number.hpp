// One decimal number, correctly rounded, whatever the host's locale.
#pragma once

#include <charconv>

// libc++ has std::from_chars for doubles only from version 20, and Apple's only on a recent macOS.
#if defined(_LIBCPP_VERSION) && (_LIBCPP_VERSION < 200000 || defined(__APPLE__))
#define PDFAST_STRTOD
#include <locale.h>
#include <stdlib.h>
#if __has_include(<xlocale.h>)
#include <xlocale.h>
#endif

#include <algorithm>
#include <cerrno>
#include <string>
#include <string_view>
#endif

namespace pdfast {

// Gives the end of the number at `begin`, or null if there is none that a double can hold.
inline const char* read_number(const char* begin, const char* end, double& value) {
  if (end - begin > 1 && *begin == '+' && begin[1] != '-' && begin[1] != '+') ++begin;
#ifdef PDFAST_STRTOD
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  constexpr std::string_view letters = "0123456789.+-eEinfatyINFATY";
  const std::string number(
      begin, std::find_if(begin, end, [&](char c) { return letters.find(c) == letters.npos; }));
  char* stop = nullptr;
  errno = 0;
  value = strtod_l(number.c_str(), &stop, plain);
  return stop == number.c_str() || errno ? nullptr : begin + (stop - number.c_str());
#else
  const auto [stop, error] = std::from_chars(begin, end, value);
  // The standard also takes "nan(...)", which is no number in a table.
  return error == std::errc{} && stop[-1] != ')' ? stop : nullptr;
#endif
}

}  // namespace pdfast
