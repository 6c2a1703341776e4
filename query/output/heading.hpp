#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/time.hpp"
#include "store/model/units.hpp"

namespace weft {

enum class Shape : uint8_t { Rows, Narrow, Wide };

/// What the `table` and `sensor` fields hold for one of a result's sensors, or groups of them.
struct GroupName {
  std::string_view table;
  std::string_view sensor;

  auto operator<=>(const GroupName&) const = default;
};

/// What a column's cells stand for.
enum class ColumnKind : uint8_t {
  Values,
  Times,  ///< Integers that are nanoseconds since 1970.
  Json,   ///< Text that is a JSON value.
};

/// Where a wide result's column comes from.
struct WideSource {
  uint32_t group;
  std::string column;
};

enum class TimeField : uint8_t {
  Given,
  Null,  ///< In every row, as for an aggregate of all time.
  Absent,
};

/// How many decimals a time's seconds need.
constexpr unsigned fraction_digits_of(Time time) {
  if (time % kSecond == 0) return 0;
  if (time % kMillisecond == 0) return 3;
  return time % kMicrosecond == 0 ? 6 : 9;
}

/// What a result's rows have in common, whatever their format. Their fields are `table`, `time` and `sensor`, of those
/// that they have, and then either the columns or, if they are narrow, `column` and `value`.
struct Heading {
  std::string table;  ///< Unless the rows name theirs.
  bool names_tables = false;
  Shape shape = Shape::Rows;
  TimeField time = TimeField::Given;
  std::vector<std::string> columns;  ///< By a chunk's `Column::position`, and by `Sheet::Cell::column`.
  std::vector<ColumnKind> kinds;     ///< By column. Empty if all hold values.
  std::vector<WideSource> sources;   ///< By column, if it is wide. Computed columns come last, and have none.
  Units units;                       ///< By the name of a column, or of a wide one's source.
  /// The most decimals that a time's seconds can need, if that is known without looking at the rows.
  std::optional<unsigned> fraction_digits;
  /// By a chunk's `sensors`. A wide row has no name. The text lives as long as the heading.
  std::function<GroupName(uint32_t group)> name_of;

  /// Those of a row's fields, in order.
  [[nodiscard]] std::vector<std::string_view> field_names() const;
};

}  // namespace weft
