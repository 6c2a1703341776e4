#include "tools/weft/influx/message_pack.hpp"

#include <cmath>

#include <msgpuck.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

[[noreturn]] void fail_for_shape() { fail(Fault::Invalid, "the answer is not one of InfluxDB 1.x; check --influx"); }

Value finite(double number) { return std::isfinite(number) ? Value::of_float(number) : Value(); }

}  // namespace

std::optional<MessagePack> MessagePack::take_from(std::string_view& bytes) {
  const char* end = bytes.data();
  if (mp_check(&end, bytes.data() + bytes.size()) != 0) return std::nullopt;
  const MessagePack document(bytes.data(), end);
  bytes.remove_prefix(end - bytes.data());
  return document;
}

int MessagePack::next_type() const {
  if (at_ >= end_) fail_for_shape();
  return mp_typeof(*at_);
}

uint32_t MessagePack::array() {
  if (next_type() != MP_ARRAY) fail_for_shape();
  return mp_decode_array(&at_);
}

uint32_t MessagePack::map() {
  if (next_type() != MP_MAP) fail_for_shape();
  return mp_decode_map(&at_);
}

std::string_view MessagePack::text() {
  if (next_type() != MP_STR) fail_for_shape();
  uint32_t size = 0;
  const char* start = mp_decode_str(&at_, &size);
  return {start, size};
}

Value MessagePack::value() {
  switch (next_type()) {
    case MP_NIL:
      mp_decode_nil(&at_);
      return {};
    case MP_DOUBLE:
      return finite(mp_decode_double(&at_));
    case MP_INT:
      return Value::of_int(mp_decode_int(&at_));
    case MP_UINT: {
      const uint64_t number = mp_decode_uint(&at_);
      return number <= INT64_MAX ? Value::of_int(static_cast<int64_t>(number)) : Value::of_uint(number);
    }
    case MP_BOOL:
      return Value::of_bool(mp_decode_bool(&at_));
    default:
      return Value::of_string(text());
  }
}

int64_t MessagePack::integer() {
  const Value number = value();
  if (number.type != ValueType::Int) fail_for_shape();
  return number.as_int();
}

void MessagePack::skip() {
  if (mp_check(&at_, end_) != 0) fail_for_shape();
}

}  // namespace weft
