#include "columnar/annotations.hpp"

#include <charconv>

#include <fmt/core.h>

namespace weft::columnar {
namespace {

const std::string kShape = "weft.shape";
const std::string kNext = "weft.next";
// A field's name follows these.
const std::string kSeries = "weft.series:";
const std::string kText = "weft.text:";
const std::string kUnit = "weft.unit:";
const std::string kLiterals = "weft.literals:";

template <typename Number>
bool is_whole(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

Metadata Annotations::to_metadata() const {
  Metadata metadata{{kShape, shape}};
  if (next) metadata[kNext] = *next;
  for (const auto& [field, each] : series) metadata[kSeries + field] = each.sensor + '\n' + each.column;
  for (const auto& [field, each] : overflows) metadata[(each.has_literals ? kLiterals : kText) + field] = each.of;
  for (const auto& [field, unit] : units) metadata[kUnit + field] = unit;
  return metadata;
}

std::optional<Annotations> Annotations::in(const Metadata& metadata) {
  if (!metadata.contains(kShape)) return std::nullopt;
  Annotations found{metadata.at(kShape)};
  for (const auto& [key, value] : metadata) {
    if (key == kNext) found.next = value;
    if (key.starts_with(kUnit)) found.units[key.substr(kUnit.size())] = value;
    if (key.starts_with(kText)) found.overflows[key.substr(kText.size())] = {value, false};
    if (key.starts_with(kLiterals)) found.overflows[key.substr(kLiterals.size())] = {value, true};
    if (const size_t split = value.find('\n'); key.starts_with(kSeries) && split != std::string::npos) {
      found.series[key.substr(kSeries.size())] = {value.substr(0, split), value.substr(split + 1)};
    }
  }
  return found;
}

std::string as_literal(const Value& value) {
  if (value.type == ValueType::Bool) return value.bits != 0 ? "true" : "false";
  if (value.type == ValueType::Int) return std::to_string(value.as_int());
  if (value.type == ValueType::Uint) return std::to_string(value.bits);
  return from_literal(value.text) == value ? std::string(value.text) : fmt::format("\"{}\"", value.text);
}

Value from_literal(std::string_view text) {
  if (text == "true" || text == "false") return Value::of_bool(text == "true");
  if (int64_t number = 0; is_whole(text, number)) return Value::of_int(number);
  if (uint64_t number = 0; is_whole(text, number)) return Value::of_uint(number);
  const bool is_quoted = text.size() >= 2 && text.starts_with('"') && text.ends_with('"');
  return Value::of_string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

}  // namespace weft::columnar
