#include "ingest/key_rules.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace weft {
namespace {

constexpr std::array<std::string_view, 5> kSensorKeys{"sensor", "sensor id", "device", "device id", "entity id"};
constexpr std::array<std::string_view, 7> kTimeKeys{"time",        "timestamp",    "datetime", "created at",
                                                    "received at", "last changed", "date"};

std::optional<KeyClaim> named_claim(std::string_view path, KeyRole role, std::span<const std::string> keys) {
  for (size_t part = 0; part < keys.size(); ++part) {
    if (keys[part].empty() || !same_key(path, keys[part])) continue;
    return KeyClaim{role, static_cast<uint8_t>(part), static_cast<uint8_t>(path == keys[part] ? 0 : 1)};
  }
  return std::nullopt;
}

std::optional<KeyClaim> usual_claim(std::string_view path, KeyRole role, std::span<const std::string_view> keys) {
  for (size_t place = 0; place < keys.size(); ++place) {
    if (same_key(path, keys[place])) return KeyClaim{role, 0, static_cast<uint8_t>(2 * place + (path != keys[place]))};
  }
  return std::nullopt;
}

/// The usual walk with one point to back up to, so that no pattern takes exponential time.
bool matches(std::string_view path, std::string_view pattern) {
  size_t at = 0;
  size_t star = std::string_view::npos;
  size_t star_at = 0;
  for (size_t next = 0;;) {
    if (next == pattern.size() && (at == path.size() || path[at] == '.')) return true;
    if (next < pattern.size() && pattern[next] == '*') {
      star = ++next;
      star_at = at;
    } else if (next < pattern.size() && at < path.size() && pattern[next] == path[at]) {
      ++next;
      ++at;
    } else if (star != std::string_view::npos && star_at < path.size()) {
      next = star;
      at = ++star_at;
    } else {
      return false;
    }
  }
}

}  // namespace

bool same_key(std::string_view left, std::string_view right) {
  const auto take_letter = [](std::string_view& text) {
    while (!text.empty()) {
      const auto letter = static_cast<unsigned char>(text[0]);
      text.remove_prefix(1);
      if (letter != ' ' && letter != '_' && letter != '-') return std::tolower(letter);
    }
    return -1;
  };
  for (;;) {
    const int letter = take_letter(left);
    if (letter != take_letter(right)) return false;
    if (letter < 0) return true;
  }
}

KeyClaim claim_of(std::string_view path, const KeyOptions& keys) {
  static constexpr std::array<std::string_view, 1> kColumnKeys{"column"};
  static constexpr std::array<std::string_view, 1> kValueKeys{"value"};
  auto claim = named_claim(path, KeyRole::Sensor, keys.sensor);
  if (!claim) claim = named_claim(path, KeyRole::Timestamp, keys.time);
  if (!claim) claim = named_claim(path, KeyRole::Column, {&keys.column, 1});
  if (!claim) claim = named_claim(path, KeyRole::Value, {&keys.value, 1});
  if (!claim && keys.sensor.empty()) claim = usual_claim(path, KeyRole::Sensor, kSensorKeys);
  if (!claim && keys.time.empty()) claim = usual_claim(path, KeyRole::Timestamp, kTimeKeys);
  if (!claim && keys.column.empty()) claim = usual_claim(path, KeyRole::Column, kColumnKeys);
  if (!claim && keys.value.empty()) claim = usual_claim(path, KeyRole::Value, kValueKeys);
  return claim.value_or(KeyClaim());
}

bool is_listed(std::string_view path, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(path, pattern); });
}

std::optional<std::string_view> column_of(std::string_view path, const KeyOptions& keys) {
  if ((!keys.keep.empty() && !is_listed(path, keys.keep)) || is_listed(path, keys.drop)) return std::nullopt;
  for (const std::string& start : keys.strip) {
    if (path.size() > start.size() + 1 && path.starts_with(start) && path[start.size()] == '.') {
      return path.substr(start.size() + 1);
    }
  }
  return path;
}

}  // namespace weft
