#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "query/output/number_text.hpp"
#include "store/model/line_escapes.hpp"

// Line protocol's parts, written into room that is already there. Each function returns the text's end.

namespace weft {

/// What one of the `append_line_` functions makes of `text`.
inline char* write_line_escaped(char* out, std::string_view text, void (*append)(std::string&, std::string_view)) {
  thread_local std::string escaped;
  escaped.clear();
  append(escaped, text);
  return std::ranges::copy(escaped, out).out;
}

/// A field's value, with what marks its type. It needs room for `kNumberBytes`, and for any text twice over.
[[gnu::always_inline]] inline char* write_line_value(char* out, const Value& value) {
  if (value.type == ValueType::String) return write_line_escaped(out, value.text, append_line_string);
  out = write_number(out, value.type, value.bits);
  if (value.type == ValueType::Int) *out++ = 'i';
  if (value.type == ValueType::Uint) *out++ = 'u';
  return out;
}

}  // namespace weft
