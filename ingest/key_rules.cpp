#include "ingest/key_rules.hpp"

#include <algorithm>
#include <array>

#include "ingest/text/text.hpp"

namespace weft {
namespace {

/// Of those for one role, the first wins.
constexpr auto kUsualKeys = std::to_array<std::pair<std::string_view, KeyRole>>({
    {"sensor", KeyRole::Sensor},
    {"sensor id", KeyRole::Sensor},
    {"device", KeyRole::Sensor},
    {"device id", KeyRole::Sensor},
    {"entity id", KeyRole::Sensor},
    {"time", KeyRole::Timestamp},
    {"timestamp", KeyRole::Timestamp},
    {"datetime", KeyRole::Timestamp},
    {"created at", KeyRole::Timestamp},
    {"received at", KeyRole::Timestamp},
    {"last changed", KeyRole::Timestamp},
    {"date", KeyRole::Timestamp},
    {"column", KeyRole::Column},
    {"value", KeyRole::Value},
});

/// The next byte that counts in a key, or -1 at its end.
int take_letter(std::string_view& key) {
  while (!key.empty()) {
    const char letter = key[0];
    key.remove_prefix(1);
    if (letter != ' ' && letter != '_' && letter != '-') return static_cast<unsigned char>(to_lower(letter));
  }
  return -1;
}

bool same_key(std::string_view left, std::string_view right) {
  for (;;) {
    const int letter = take_letter(left);
    if (letter != take_letter(right)) return false;
    if (letter < 0) return true;
  }
}

KeyClaim named_claim(std::string_view path, const KeyOptions& keys) {
  using Named = std::pair<KeyRole, std::span<const std::string>>;
  KeyClaim alike;
  for (const auto& [role, names] :
       {Named{KeyRole::Sensor, keys.sensor}, Named{KeyRole::Timestamp, keys.time},
        Named{KeyRole::Column, {&keys.column, 1}}, Named{KeyRole::Value, {&keys.value, 1}}}) {
    for (size_t part = 0; part < names.size(); ++part) {
      if (names[part].empty() || !same_key(path, names[part])) continue;
      if (path == names[part]) return {role, static_cast<uint8_t>(part), 0};
      if (alike.role == KeyRole::Plain) alike = {role, static_cast<uint8_t>(part), 1};
    }
  }
  return alike;
}

KeyClaim usual_claim(std::string_view path) {
  std::string_view rest = path;
  const int first_letter = take_letter(rest);
  for (size_t place = 0; place < kUsualKeys.size(); ++place) {
    const auto& [name, role] = kUsualKeys[place];
    if (name[0] != first_letter || !same_key(path, name)) continue;
    return {role, 0, static_cast<uint8_t>(2 * place + (path != name))};
  }
  return {};
}

bool is_named(KeyRole role, const KeyOptions& keys) {
  if (role == KeyRole::Sensor) return !keys.sensor.empty();
  if (role == KeyRole::Timestamp) return !keys.time.empty();
  return !(role == KeyRole::Column ? keys.column : keys.value).empty();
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

KeyClaim claim_of(std::string_view path, const KeyOptions& keys) {
  if (const KeyClaim named = named_claim(path, keys); named.role != KeyRole::Plain) return named;
  const KeyClaim usual = usual_claim(path);
  return is_named(usual.role, keys) ? KeyClaim() : usual;
}

std::string likely_keys(std::span<const KeySample> keys) {
  constexpr size_t kMostShown = 8;
  const bool any_likely = std::ranges::any_of(keys, &KeySample::is_likely);
  std::vector<std::string> shown;
  for (const auto& [name, is_likely] : keys) {
    if (name.empty() || is_likely != any_likely || shown.size() > kMostShown) continue;
    shown.push_back(shown.size() < kMostShown ? in_quotes(name) : "...");
  }
  if (shown.empty()) return {};
  return fmt::format(" ({} {})", any_likely ? "perhaps" : "it has", fmt::join(shown, any_likely ? " or " : ", "));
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
