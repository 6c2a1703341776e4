#include "store/model/line_escapes.hpp"

#include <algorithm>

namespace weft {
namespace {

template <typename Special>
void append_escaped(std::string& out, std::string_view text, Special special) {
  size_t start = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!special(text[at])) continue;
    out.append(text.substr(start, at - start));
    out += '\\';
    start = at;
  }
  out.append(text.substr(start));
}

/// Takes from `rest` a name that ends at `end` or with the text. Fails unless `append_line_name` spells it so.
bool take_canonical_name(std::string_view& rest, char end, std::string& name) {
  size_t at = std::ranges::find_if(rest, [](char byte) { return is_line_escapable(byte); }) - rest.begin();
  name.append(rest.data(), at);  // Usually all of it.
  for (; at < rest.size() && rest[at] != end; ++at) {
    const bool escaped = rest[at] == '\\';
    if (escaped && ++at == rest.size()) return false;
    if (escaped != is_line_escapable(rest[at])) return false;
    name += rest[at];
  }
  rest.remove_prefix(at);
  return !name.empty();
}

}  // namespace

void append_line_table(std::string& out, std::string_view table) {
  // Or the line would be a comment, or indented.
  if (table.starts_with('#') || table.starts_with('\t')) out += '\\';
  append_escaped(out, table, [](char byte) { return byte != '=' && is_line_escapable(byte); });
}

void append_line_name(std::string& out, std::string_view name) {
  append_escaped(out, name, [](char byte) { return is_line_escapable(byte); });
}

void append_line_tag(std::string& out, const Attribute& tag) {
  append_line_name(out, tag.name);
  append_line_name(out += '=', tag.value);
}

void append_line_sensor(std::string& out, std::string_view sensor) {
  if (sensor.empty()) return;
  if (tags_in(sensor)) {
    out.append(",").append(sensor);
  } else {
    out += ",sensor=";
    append_line_name(out, sensor);
  }
}

void append_line_string(std::string& out, std::string_view text) {
  out += '"';
  append_escaped(out, text, [](char byte) { return byte == '"' || byte == '\\'; });
  out += '"';
}

size_t find_unescaped(std::string_view text, char wanted) {
  for (size_t at = text.find(wanted); at != std::string_view::npos; at = text.find(wanted, at + 1)) {
    size_t backslashes = 0;
    while (backslashes < at && text[at - backslashes - 1] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return at;
  }
  return std::string_view::npos;
}

void append_unescaped_name(std::string& out, std::string_view escaped) {
  for (size_t at = 0; at < escaped.size(); ++at) {
    if (escaped[at] == '\\' && at + 1 < escaped.size() && is_line_escapable(escaped[at + 1])) ++at;
    out += escaped[at];
  }
}

std::optional<std::vector<Attribute>> tags_in(std::string_view sensor) {
  if (sensor.find('=') == std::string_view::npos) return std::nullopt;
  constexpr size_t kUsualTags = 12;
  std::vector<Attribute> tags;
  tags.reserve(kUsualTags);
  for (;; sensor.remove_prefix(1)) {
    Attribute& tag = tags.emplace_back();
    if (!take_canonical_name(sensor, '=', tag.name) || sensor.empty()) return std::nullopt;
    sensor.remove_prefix(1);
    if (!take_canonical_name(sensor, ',', tag.value)) return std::nullopt;
    if (tags.size() > 1 && tags[tags.size() - 2].name >= tag.name) return std::nullopt;
    if (sensor.empty()) break;
  }
  if (tags.size() == 1 && tags[0].name == "sensor") return std::nullopt;  // That tag's id is its value.
  return tags;
}

}  // namespace weft
