#pragma once

#include <string_view>
#include <vector>

#include "store/table_view.hpp"

namespace weft {

/// Whether canonical column `left` precedes `right`: by family's bytes, then in that family's `column_order`.
/// Qualifiers that are not of the order's kind follow those that are, by their bytes.
bool column_precedes(const TableSettings& settings, std::string_view left, std::string_view right);

/// `columns` in the table's order.
std::vector<ColumnId> sorted_columns(const TableView& view, std::vector<ColumnId> columns);
/// Every column that has a reading, in its order.
std::vector<ColumnId> sorted_columns(const TableView& view);

}  // namespace weft
