#pragma once

#include <memory>

#include "query/pipeline/resources.hpp"
#include "store/summary_view.hpp"
#include "store/table_view.hpp"

namespace weft {

struct Derivations;

/// The table with further columns, which are worked out for each reading as it is read. A sensor has one if it has the
/// stored columns that a value needs. Their ids ascend in the order given.
std::shared_ptr<const TableView> with_derived_columns(std::shared_ptr<const TableView> stored,
                                                      std::shared_ptr<const Derivations> derivations,
                                                      Resources resources);

/// Past the id of any stored column.
constexpr bool is_derived(ColumnId column) { return !is_stored(column); }

}  // namespace weft
