#include "ingest/columnar/cell_text.hpp"

#include <array>
#include <charconv>
#include <chrono>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "columnar/annotations.hpp"

namespace weft {
namespace {

using columnar::Type;

std::string time_text(const columnar::Field& field, Time time) {
  // cctz cannot split the earliest second, which has no count of nanoseconds.
  if (time < kMinTime + kSecond) return "-infinity";
  if (time == kMaxTime) return "infinity";
  const char* format = field.type == Type::Date        ? "%Y-%m-%d"
                       : field.type == Type::TimeOfDay ? "%H:%M:%E*S"
                       : field.zone.empty()            ? "%Y-%m-%dT%H:%M:%E*S"
                                                       : "%Y-%m-%dT%H:%M:%E*SZ";
  return cctz::format(format, cctz::time_point<std::chrono::nanoseconds>(std::chrono::nanoseconds(time)),
                      cctz::utc_time_zone());
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  for (size_t place = 0; place < bytes.size(); ++place) {
    if (place >= 4 && place <= 10 && place % 2 == 0) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(bytes[place]));
  }
  return text;
}

}  // namespace

std::string_view cell_text(const columnar::Field& field, const Value& cell, std::string& room) {
  if (cell.is_null() || field.type == Type::Text) return cell.text;
  if (field.type == Type::Uuid) return room = uuid_text(cell.text);
  if (is_stored_as_text(field.type)) return room = time_text(field, cell.as_int());
  if (cell.type != ValueType::Float) return room = columnar::as_literal(cell);
  std::array<char, 400> digits;
  return room.assign(digits.data(),
                     std::to_chars(digits.begin(), digits.end(), cell.as_float(), std::chars_format::fixed).ptr);
}

}  // namespace weft
