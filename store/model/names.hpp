#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

constexpr std::string_view kDefaultNamespace = "default";
constexpr std::string_view kDefaultTable = "readings";

struct TableName {
  std::string space{kDefaultNamespace};  ///< The namespace.
  std::string table{kDefaultTable};

  auto operator<=>(const TableName&) const = default;
};

struct Attribute {
  std::string name;
  std::string value;

  auto operator<=>(const Attribute&) const = default;
};

/// Why `name` cannot be an id or a name (too long, not UTF-8, a control character but tab), or nothing.
std::optional<std::string> name_problem(std::string_view name, size_t max_bytes);

/// The attributes that an id itself carries, sorted by name: its tags if it is in line protocol's sorted and escaped
/// form, none if it is empty, and otherwise the one attribute `sensor`.
std::vector<Attribute> attributes_in(std::string_view sensor);

/// The one spelling of a column: `:x` is `x`, but `time`, `sensor` and `column` gain the colon.
std::string canonical_column(std::string_view name);
/// What precedes a canonical column's first colon; empty for the unnamed family.
std::string_view family_of(std::string_view column);
/// What follows it; the whole name if it has no colon.
std::string_view qualifier_of(std::string_view column);

/// `text` in quotes for a message or a log: cut short, with control characters and broken UTF-8 escaped.
std::string in_quotes(std::string_view text);
/// `; did you mean "x"?` for the known name nearest to `typed`, or an empty string if none is near.
std::string suggestion(std::string_view typed, std::span<const std::string_view> known);

}  // namespace weft
