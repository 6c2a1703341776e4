#pragma once

#include "store/store.hpp"

// What a table with lasting summaries refuses. Each function throws Fault::Invalid.

namespace weft {

/// `has_summaries` says whether the table holds any.
void check_summary_settings(const TableSettings& before, const TableSettings& after, bool has_summaries);

/// A summary is deleted whole or not at all.
void check_deletion_of_summaries(const TableView& view, const Deletion& deletion);

}  // namespace weft
