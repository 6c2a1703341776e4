#pragma once

#include "store/local/scan/local_summaries.hpp"

namespace weft {

/// As `SummaryView::as_table`. Both arguments must outlive the result.
std::unique_ptr<TableView> summary_table(const CatalogView& view, const LocalSummaries& summaries);

}  // namespace weft
