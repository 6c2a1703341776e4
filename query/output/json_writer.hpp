#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "query/output/time_text.hpp"
#include "store/model/value.hpp"

namespace weft {

/// The room that `write_json_string` needs.
constexpr size_t json_string_bytes(size_t text_bytes) { return text_bytes * 6 + 2; }
/// Writes `text`, which is UTF-8, as a JSON string, and returns the end.
char* write_json_string(char* out, std::string_view text);
void append_json_string(std::string& out, std::string_view text);

/// Appends compact JSON to a string, and places the commas. The caller may empty the string between calls.
///
///     JsonWriter(out).begin_object().key("deleted").number(3).end_object();
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& string(std::string_view text);
  /// NaN and infinities become null.
  JsonWriter& number(double number);
  JsonWriter& number(std::signed_integral auto number) { return value(Value::of_int(number)); }
  JsonWriter& number(std::unsigned_integral auto number) { return value(Value::of_uint(number)); }
  JsonWriter& boolean(bool flag) { return value(Value::of_bool(flag)); }
  JsonWriter& null() { return raw("null"); }
  JsonWriter& value(const Value& value);
  /// `writer` quotes its dates.
  JsonWriter& time(Time time, TimeWriter& writer);
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void separate();

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace weft
