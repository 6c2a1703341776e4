#include "query/output/json_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "query/output/number_text.hpp"

namespace weft {
namespace {

bool needs_escape(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == '"' || byte == '\\'; }

/// Tests a block at a time, with no early exit inside one, so that it vectorises.
bool is_plain(std::string_view text) {
  constexpr size_t kBlock = 16;
  if (text.size() < kBlock) return std::ranges::none_of(text, needs_escape);
  std::array<uint8_t, kBlock> found{};
  for (size_t at = 0; at < text.size(); at += kBlock) {
    const char* block = text.data() + std::min(at, text.size() - kBlock);
    for (size_t i = 0; i < kBlock; ++i) found[i] |= static_cast<uint8_t>(needs_escape(block[i]));
  }
  return found == std::array<uint8_t, kBlock>{};
}

char* write_escaped(char* out, char byte) {
  constexpr std::string_view kBytes = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  *out++ = '\\';
  if (const size_t place = kBytes.find(byte); place != std::string_view::npos) {
    *out = kLetters[place];
    return out + 1;
  }
  const std::array code{'u', '0', '0', static_cast<char>('0' + byte / 16), "0123456789abcdef"[byte % 16]};
  return std::ranges::copy(code, out).out;
}

}  // namespace

char* write_json_string(char* out, std::string_view text) {
  *out++ = '"';
  if (is_plain(text)) {
    out = std::copy(text.begin(), text.end(), out);
  } else {
    for (const char byte : text) {
      *out = byte;
      out = needs_escape(byte) ? write_escaped(out, byte) : out + 1;
    }
  }
  *out = '"';
  return out + 1;
}

void append_json_string(std::string& out, std::string_view text) {
  const size_t start = out.size();
  out.resize(start + json_string_bytes(text.size()));
  out.resize(write_json_string(out.data() + start, text) - out.data());
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  out_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  separate();
  append_json_string(out_, text);
  return *this;
}

JsonWriter& JsonWriter::number(double number) {
  return std::isfinite(number) ? value(Value::of_float(number)) : null();
}

JsonWriter& JsonWriter::value(const Value& value) {
  if (value.is_null()) return null();
  if (value.type == ValueType::String) return string(value.text);
  std::array<char, kNumberBytes> text;
  return raw({text.data(), write_number(text.data(), value.type, value.bits)});
}

JsonWriter& JsonWriter::time(Time time, TimeWriter& writer) {
  std::array<char, TimeWriter::kBytes> text;
  return raw({text.data(), writer.write(text.data(), time)});
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

void JsonWriter::separate() {
  if (std::exchange(after_value_, true)) out_ += ',';
}

}  // namespace weft
