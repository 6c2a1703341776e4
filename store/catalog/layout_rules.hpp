#pragma once

#include <optional>
#include <string>

#include "store/model/batch.hpp"
#include "store/model/table_settings.hpp"

namespace weft {

/// What a table's settings say of the rows that have one set of columns.
struct LayoutRules {
  /// `now` is by the system clock, and `retention_now` by the retention clock.
  LayoutRules(const Batch& batch, const Batch::Layout& layout, const TableName& table, const TableSettings& settings,
              Time now, Time retention_now);

  TimeRange times;  ///< Those that are let in.
  std::optional<Duration> shortest_retention;
  std::optional<std::string> refusal;  ///< Of every row.
};

/// Why `time` is refused, given that it lies outside `allowed`, the `times` of its rules.
std::string time_refusal(Time time, TimeRange allowed, const TableName& table, const TableSettings& settings,
                         Time retention_now);

}  // namespace weft
