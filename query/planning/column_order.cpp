#include "query/planning/column_order.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "query/planning/whole_text.hpp"
#include "store/model/ascii.hpp"

namespace weft {
namespace {

/// A key that sorts as Cassandra sorts UUIDs: by version, version 1 by its time, and then by their digits.
std::optional<std::string> uuid_key(std::string_view text, bool only_timed) {
  constexpr std::string_view kForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](unsigned char byte, char form) { return form == '-' ? byte == '-' : std::isxdigit(byte) != 0; };
  if (!std::ranges::equal(text, kForm, fits)) return std::nullopt;
  const std::string digits = lower_case(text);
  const char version = digits[14];
  if (version == '1') return digits.substr(14, 4) + digits.substr(9, 4) + digits;
  return only_timed ? std::nullopt : std::optional(version + digits);
}

/// A key in which runs of digits sort by value: each is led by its length.
std::string natural_key(std::string_view text) {
  std::string key;
  for (size_t at = 0; at < text.size();) {
    if (!is_digit(text[at])) {
      key += text[at++];
      continue;
    }
    const size_t end = std::find_if_not(text.begin() + at, text.end(), is_digit) - text.begin();
    while (at < end && text[at] == '0') ++at;
    key += {'0', static_cast<char>((end - at) >> 8U), static_cast<char>(end - at)};
    key += text.substr(at, end - at);
    at = end;
  }
  return key;
}

template <typename Key>
std::strong_ordering compare_keys(const std::optional<Key>& left, const std::optional<Key>& right) {
  return left && right ? *left <=> *right : !left <=> !right;
}

std::strong_ordering compare_qualifiers(ColumnOrder order, std::string_view left, std::string_view right) {
  switch (order) {
    case ColumnOrder::Long:
      return compare_keys(whole_text_as<int64_t>(left), whole_text_as<int64_t>(right));
    case ColumnOrder::Natural:
      return natural_key(left) <=> natural_key(right);
    case ColumnOrder::Uuid:
    case ColumnOrder::TimeUuid:
      return compare_keys(uuid_key(left, order == ColumnOrder::TimeUuid),
                          uuid_key(right, order == ColumnOrder::TimeUuid));
    default:  // UTF-8's code points, ASCII and bytes all sort alike.
      return left <=> right;
  }
}

}  // namespace

bool column_precedes(const TableSettings& settings, std::string_view left, std::string_view right) {
  const std::string_view family = family_of(left);
  if (family != family_of(right)) return family < family_of(right);
  const auto order =
      compare_qualifiers(settings.of_family(family).column_order, qualifier_of(left), qualifier_of(right));
  return std::is_eq(order) ? qualifier_of(left) < qualifier_of(right) : std::is_lt(order);
}

std::vector<ColumnId> sorted_columns(const TableView& view, std::vector<ColumnId> columns) {
  const TableSettings& settings = view.settings();
  std::ranges::sort(columns, [&](ColumnId left, ColumnId right) {
    return column_precedes(settings, view.column_name(left), view.column_name(right));
  });
  return columns;
}

std::vector<ColumnId> sorted_columns(const TableView& view) { return sorted_columns(view, view.columns()); }

}  // namespace weft
