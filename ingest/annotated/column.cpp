#include "ingest/annotated/column.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <utility>

#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using Type = AnnotatedColumn::Type;

constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type>>({
    {"", Type::Unstated},
    {"measurement", Type::Measurement},
    {"tag", Type::Tag},
    {"dateTime", Type::DateTime},
    {"time", Type::DateTime},
    {"ignore", Type::Ignored},
    {"ignored", Type::Ignored},
    {"field", Type::Field},
    {"string", Type::String},
    {"base64Binary", Type::String},
    {"double", Type::Double},
    {"long", Type::Long},
    {"unsignedLong", Type::UnsignedLong},
    {"boolean", Type::Boolean},
    {"duration", Type::Nanoseconds},
});

/// A fraction of zeros may follow it.
template <typename Integer>
std::optional<Value> integer_in(std::string_view text) {
  Integer number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view rest(stop, text.end());
  const bool is_whole = rest.empty() || (rest[0] == '.' && rest.find_first_not_of('0', 1) == std::string_view::npos);
  if (error != std::errc() || !is_whole) return std::nullopt;
  return std::is_signed_v<Integer> ? Value::of_int(number) : Value::of_uint(number);
}

std::optional<Value> number_of(Type type, std::string_view text) {
  if (type == Type::Double) return float_in(text);
  return type == Type::Long ? integer_in<int64_t>(text) : integer_in<uint64_t>(text);
}

/// `marks` is the decimal mark, and then those to leave out.
std::string plain_number(std::string_view text, std::string_view marks) {
  std::string plain;
  for (const char byte : text) {
    if (marks.find(byte, 1) == std::string_view::npos) plain += byte == marks[0] ? '.' : byte;
  }
  return plain;
}

bool is_among(std::string_view text, std::string_view list) {
  return std::ranges::any_of(list | std::views::split(','),
                             [&](const auto& word) { return std::ranges::equal(word, text); });
}

/// `words` is `TRUE,TRUE:FALSE,FALSE`. A side that is empty takes all that the other does not.
std::optional<Value> boolean_of(std::string_view text, std::string_view words) {
  const size_t colon = words.find(':');
  const bool is_usual = colon == std::string_view::npos;
  const std::string_view yes = is_usual ? "true,True,TRUE,t,T,y,Y,yes,1" : words.substr(0, colon);
  const std::string_view no = is_usual ? "false,False,FALSE,f,F,n,N,no,0" : words.substr(colon + 1);
  if (is_among(text, yes)) return Value::of_bool(true);
  if (is_among(text, no) || no.empty()) return Value::of_bool(false);
  return yes.empty() ? std::optional(Value::of_bool(true)) : std::nullopt;
}

std::optional<Value> nanoseconds_of(std::string_view text) {
  if (const auto count = integer_in<int64_t>(text)) return count;
  try {
    return Value::of_int(parse_duration(text));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// As line protocol spells it.
Value field_of(std::string_view text) {
  const std::string_view digits = text.substr(0, text.size() - 1);
  if (text == "t" || text == "T" || text == "f" || text == "F") return Value::of_bool(to_lower(text[0]) == 't');
  if (text.ends_with('i')) return integer_in<int64_t>(digits).value_or(Value::of_string(text));
  if (text.ends_with('u')) return integer_in<uint64_t>(digits).value_or(Value::of_string(text));
  return bare_value(text);
}

}  // namespace

void AnnotatedColumn::set_datatype(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* found = std::ranges::find(kTypes, name, [](const auto& entry) { return entry.first; });
  if (found == kTypes.end()) fail(Fault::Invalid, "InfluxDB has no datatype {}", Quoted{text});
  datatype = text;
  type = found->second;
  format = text.substr(std::min(text.size(), name.size() + 1));
  // A fraction in an integer is refused, whether or not it says so.
  if (constexpr std::string_view kStrict = "strict"; format.starts_with(kStrict)) format.erase(0, kStrict.size());
}

std::optional<Value> AnnotatedColumn::value_of(std::string_view text) const {
  if (text.empty()) return Value();
  switch (type) {
    case Type::Double:
    case Type::Long:
    case Type::UnsignedLong:
      return format.empty() ? number_of(type, trimmed(text)) : number_of(type, plain_number(trimmed(text), format));
    case Type::Boolean:
      return boolean_of(trimmed(text), format);
    case Type::Nanoseconds:
      return nanoseconds_of(trimmed(text));
    case Type::Field:
      return field_of(text);
    case Type::Unstated:
      return bare_value(text);
    default:
      return Value::of_string(text);
  }
}

}  // namespace weft
