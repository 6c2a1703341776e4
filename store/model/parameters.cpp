#include "store/model/parameters.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

/// As browsers do, leaves a `%` that starts no escape as it is.
std::string decoded(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    if (text[at] == '%' && at + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      out += static_cast<char>(byte);
      at += 2;
    } else {
      out += text[at] == '+' ? ' ' : text[at];
    }
  }
  return out;
}

void append_encoded(std::string& out, std::string_view text) {
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || letter == '-' || letter == '.' || letter == '_' || letter == '~') {
      out += letter;
    } else {
      out += fmt::format("%{:02X}", byte);
    }
  }
}

}  // namespace

Parameters Parameters::from_form(std::string_view form) {
  Parameters parameters;
  while (!form.empty()) {
    const std::string_view pair = form.substr(0, form.find('&'));
    form.remove_prefix(std::min(form.size(), pair.size() + 1));
    if (pair.empty()) continue;
    const std::string_view name = pair.substr(0, pair.find('='));
    parameters.add(decoded(name), decoded(pair.substr(std::min(pair.size(), name.size() + 1))));
  }
  return parameters;
}

std::string Parameters::to_form() const {
  std::string form;
  for (const auto& [name, value] : entries_) {
    if (!form.empty()) form += '&';
    append_encoded(form, name);
    form += '=';
    append_encoded(form, value);
  }
  return form;
}

std::optional<std::string_view> Parameters::one(std::string_view name) const {
  std::optional<std::string_view> found;
  for (const Entry& entry : entries_) {
    if (entry.first != name) continue;
    if (found && *found != entry.second) fail(Fault::Invalid, "{} is given more than once; keep one", name);
    found = entry.second;
  }
  return found;
}

std::vector<std::string> Parameters::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const Entry& entry : entries_) {
    if (entry.first == name) values.push_back(entry.second);
  }
  return values;
}

bool Parameters::flag(std::string_view name) const {
  static constexpr std::array<std::string_view, 2> kFlags{"false", "true"};
  return choice(name, kFlags) == 1U;
}

std::optional<size_t> Parameters::choice(std::string_view name, std::span<const std::string_view> choices) const {
  const auto value = one(name);
  if (!value) return std::nullopt;
  const auto found = std::ranges::find(choices, *value);
  if (found == choices.end()) {
    fail(Fault::Invalid, "{} is {}, but must be one of: {}", name, in_quotes(*value), fmt::join(choices, ", "));
  }
  return found - choices.begin();
}

void Parameters::allow_only(std::span<const std::string_view> known) const {
  for (const Entry& entry : entries_) {
    const std::string& name = entry.first;
    const auto allows = [&](std::string_view allowed) {
      return allowed.ends_with('.') ? name.starts_with(allowed) : name == allowed;
    };
    if (std::ranges::any_of(known, allows)) continue;
    const std::string nearest = suggestion(name, known);
    fail(Fault::Invalid, "unknown parameter {}{}", in_quotes(name),
         nearest.empty() && !known.empty() ? fmt::format("; the known ones are: {}", fmt::join(known, ", ")) : nearest);
  }
}

}  // namespace weft
