#include "ingest/json/scan.hpp"

#include <algorithm>
#include <string>

#include "ingest/text/text.hpp"

namespace weft {
namespace {

/// After the closing quote; or at a line feed, which no string may hold.
const char* end_of_string(const char* at, const char* end) {
  for (++at; at < end && *at != '\n'; ++at) {
    if (*at == '"') return at + 1;
    if (*at == '\\' && at[1] != '\n') ++at;
  }
  return std::min(at, end);
}

/// Whether the brace at `at`, which starts a line, is the start of the next record and not a part of a broken one.
bool starts_next_record(const char* at, const char* end, bool in_array) {
  const char* before = at - 1;
  while (is_blank(*before)) --before;
  if (*before != ':' && *before != '[' && (*before != ',' || !in_array)) return true;
  // It may be either. Of records that have a line each, another or nothing follows.
  const char* line_end = find_byte(at, end, '\n');
  const char* next = skip_json_blanks(line_end);
  const char* close = guess_end_of_json_object(at, line_end);
  return close != nullptr && skip_json_blanks(close) == next && (next == end || *next == '{');
}

/// Calls `visit` with the key, or the place, and the value of each member until it returns true.
void each_member(std::string_view container, auto visit) {
  if (!container.starts_with('{') && !container.starts_with('[')) return;
  const char* end = container.data() + container.size();
  const char* at = container.data();
  for (size_t place = 0; at < end && (place == 0 || *at == ','); ++place) {
    at = skip_json_blanks(at + 1);
    std::string key = std::to_string(place);
    std::string_view name = key;
    if (container[0] == '{') {
      if (at >= end || *at != '"') return;
      const char* key_end = end_of_string(at, end);
      name = {at + 1, std::max(at + 1, key_end - 1)};
      at = skip_json_blanks(key_end);
      if (at >= end || *at != ':') return;
      at = skip_json_blanks(at + 1);
    }
    if (at >= end) return;
    const char* value_end = end_of_json_value(at, end);
    if (visit(name, std::string_view(at, value_end))) return;
    at = skip_json_blanks(value_end);
  }
}

}  // namespace

const char* skip_json_blanks(const char* at) {
  while (is_blank(*at)) ++at;
  return at;
}

const char* end_of_json_value(const char* at, const char* end) {
  if (*at == '"') return end_of_string(at, end);
  if (*at != '{' && *at != '[') {
    return std::find_if(at + 1, end,
                        [](char byte) { return byte == ',' || byte == ']' || byte == '}' || byte == '\n'; });
  }
  uint64_t arrays = 0;  // A bit for each level, the innermost lowest.
  for (size_t depth = 0; at < end;) {
    const char byte = *at;
    if (byte == '"') {
      const char* start = at;
      at = end_of_string(at, end);
      if (at == start + 1 || at[-1] != '"') return at;
      continue;
    }
    if (byte == '{' && depth > 0 && at[-1] == '\n' && starts_next_record(at, end, (arrays & 1U) != 0)) return at - 1;
    ++at;
    if (byte == '{' || byte == '[') {
      ++depth;
      arrays = arrays << 1U | (byte == '[' ? 1U : 0U);
    } else if (byte == '}' || byte == ']') {
      if (--depth == 0) return at;
      arrays >>= 1U;
    }
  }
  return end;
}

const char* guess_end_of_json_object(const char* at, const char* end) {
  ++at;
  for (size_t depth = 1; depth > 0; --depth) {
    const char* close = find_byte(at, end, '}');
    if (close == end) return nullptr;
    for (; (at = find_byte(at, close, '{')) < close; ++at) ++depth;
    at = close + 1;
  }
  return at;
}

std::string_view find_json_path(std::string_view value, std::string_view path) {
  std::string_view found;
  each_member(value, [&](std::string_view key, std::string_view member) {
    if (path == key) found = member;
    if (path.size() > key.size() && path.starts_with(key) && path[key.size()] == '.') {
      found = find_json_path(member, path.substr(key.size() + 1));
    }
    return !found.empty();
  });
  return found;
}

std::string_view key_of_json_records(std::string_view object) {
  std::string_view found;
  if (!object.starts_with('{')) return found;
  each_member(object, [&](std::string_view key, std::string_view member) {
    if (member.starts_with('[') && *skip_json_blanks(member.data() + 1) == '{') found = key;
    return !found.empty();
  });
  return found;
}

}  // namespace weft
