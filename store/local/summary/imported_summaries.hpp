#pragma once

#include <map>
#include <set>

#include "store/catalog/table_catalog.hpp"
#include "store/local/summary/summary_blocks.hpp"

// Summaries that come from an export: a batch whose columns are named as in `SummaryView::as_table`.

namespace weft {

/// Returns the times that they stand for. Throws Fault::Invalid unless they are well made, and suit the table.
TimeRange check_imported_summaries(const Batch& batch, const TableSettings& settings, Time now);

/// By sensor, the columns that it has summaries of.
std::map<std::string_view, std::set<std::string_view>> summarized_names(const Batch& batch);

/// Writes those that `stored` lacks, as blocks. `names` has all their names.
void write_imported_summaries(const Batch& batch, const TableView& stored, const TableCatalog& names,
                              const SummaryBlocks::Write& write);

}  // namespace weft
