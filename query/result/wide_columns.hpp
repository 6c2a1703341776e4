#pragma once

#include "query/output/sheet.hpp"
#include "query/planning/table_plan.hpp"

namespace weft {

/// A name is held as it is, escaped, and in the text of a header or a row.
inline size_t column_name_bytes(std::string_view name) { return sizeof(std::string) * 2 + name.size() * 3; }

/// Replaces the names of a plan's result columns with one for each group and column, and counts their bytes in `room`.
/// A sensor's column is left out if it was never sent, unless both were asked for by name.
Sheet::WideColumns widen(const Selectors& selectors, const TablePlan& table, const Resources& resources,
                         Heading& heading, Reservation& room);

}  // namespace weft
