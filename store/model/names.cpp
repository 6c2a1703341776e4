#include "store/model/names.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/core.h>
#include <simdjson.h>

#include "store/model/ascii.hpp"
#include "store/model/line_escapes.hpp"

namespace weft {
namespace {

constexpr size_t kMaxQuotedBytes = 80;

/// C0, DEL, or in UTF-8 a C1.
bool starts_with_control(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  return lead < 0x20 || lead == 0x7F || (lead == 0xC2 && text.size() > 1 && static_cast<unsigned char>(text[1]) < 0xA0);
}

bool same_letter(char left, char right) { return to_lower(left) == to_lower(right); }

/// Insertions, deletions, changes and swaps of neighbours, ignoring case.
size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> older(right.size() + 1);
  std::vector<size_t> old(right.size() + 1);
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= left.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same_letter(left[i - 1], right[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) && same_letter(left[i - 2], right[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> name_problem(std::string_view name, size_t max_bytes) {
  if (name.size() > max_bytes) return fmt::format("is longer than the limit of {} bytes", max_bytes);
  unsigned char unusual = 0;
  for (const char byte : name) unusual |= static_cast<unsigned char>(byte - ' ') > '~' - ' ' ? 1 : 0;
  if (unusual == 0) return std::nullopt;
  if (!simdjson::validate_utf8(name.data(), name.size())) return "is not UTF-8";
  for (; !name.empty(); name.remove_prefix(1)) {
    if (name[0] != '\t' && starts_with_control(name)) return "holds a control character";
  }
  return std::nullopt;
}

std::vector<Attribute> attributes_in(std::string_view sensor) {
  if (sensor.empty()) return {};
  if (auto tags = tags_in(sensor)) return *std::move(tags);
  return {{"sensor", std::string(sensor)}};
}

std::string canonical_column(std::string_view name) {
  const std::string_view bare = name.starts_with(':') ? name.substr(1) : name;
  if (bare == "time" || bare == "sensor" || bare == "column") return std::string(":").append(bare);
  // `:a:b` keeps its colon, without which it would be in the family `a`.
  return std::string(bare.empty() || bare.find(':') != std::string_view::npos ? name : bare);
}

std::string_view family_of(std::string_view column) {
  const size_t colon = column.find(':');
  return colon == std::string_view::npos ? std::string_view() : column.substr(0, colon);
}

std::string_view qualifier_of(std::string_view column) { return column.substr(column.find(':') + 1); }

std::string in_quotes(std::string_view text) {
  std::string out = "\"";
  while (!text.empty() && out.size() <= kMaxQuotedBytes) {
    const auto lead = static_cast<unsigned char>(text[0]);
    std::string_view letter = text.substr(0, std::max(1, std::countl_one(lead)));
    if (starts_with_control(letter) || !simdjson::validate_utf8(letter.data(), letter.size())) {
      out += fmt::format("\\x{:02x}", lead);
      letter = letter.substr(0, 1);
    } else {
      out += letter;
    }
    text.remove_prefix(letter.size());
  }
  return out + (text.empty() ? "\"" : "...\"");
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> known) {
  if (typed.size() > kMaxQuotedBytes) return {};
  size_t least = std::min<size_t>(typed.size() / 3, 3) + 2;
  std::optional<std::string_view> nearest;
  for (const std::string_view name : known) {
    if (std::max(name.size(), typed.size()) - std::min(name.size(), typed.size()) >= least) continue;
    const size_t distance = edit_distance(typed, name);
    if (distance >= least || distance >= std::max(name.size(), typed.size())) continue;
    least = distance;
    nearest = name;
  }
  if (!nearest && typed.size() >= 3) {
    const auto longer = std::ranges::find_if(known, [&](std::string_view name) { return name.starts_with(typed); });
    if (longer != known.end()) nearest = *longer;
  }
  return nearest ? fmt::format("; did you mean {}?", in_quotes(*nearest)) : std::string();
}

}  // namespace weft
