#pragma once

#include "store/summary_view.hpp"
#include "store/view/catalog_view.hpp"

// What retention and version limits hide of a view's cells. The settings need not be the view's own.

namespace weft {

/// The columns that share one retention.
struct RetentionClass {
  Duration retention;
  std::vector<ColumnId> columns;

  [[nodiscard]] TimeRange expired_at(Time now) const { return {kMinTime, shifted(shifted(now, -retention), -1)}; }
};

/// None for a table with summaries, whose readings go only when those are made.
std::vector<RetentionClass> retention_classes(const TableCatalog& table, const TableSettings& settings,
                                              std::span<const ColumnId> columns);

/// The readings that retention hides in some columns.
Tombstones expired_cells(const CatalogView& view, const TableSettings& settings, std::span<const ColumnId> columns);

/// The starts of the lasting summaries that have expired. It may be empty.
TimeRange expired_summary_times(const TableSettings& settings, Time now);
/// The same as a tombstone for some columns.
Tombstones expired_summaries(const CatalogView& view, const TableSettings& settings, std::span<const ColumnId> columns);

/// Calls `visit` with what version limits hide of a selection, whatever its times, for some sensors at a time.
void for_each_surplus(const CatalogView& view, const TableSettings& settings, const Selection& selection,
                      const std::stop_token& stop, const std::function<void(Tombstones)>& visit);

/// Both at once. The result counts against the view's memory.
Tombstones hidden_cells(const CatalogView& view, const TableSettings& settings, const Selection& selection,
                        const std::stop_token& stop);

bool has_retention(const TableSettings& settings);
bool has_version_limit(const TableSettings& settings);
bool differ_in_retention(const TableSettings& before, const TableSettings& after);
/// Whether `after` may show a cell that `before` hides.
bool is_looser(const TableSettings& after, const TableSettings& before);

/// The cells of a selection that are not under `hidden`.
uint64_t count_cells(const CatalogView& view, Selection selection, Tombstones hidden);
/// The cells that the lasting summaries which start in a selection stand for.
uint64_t count_summarized_cells(const TableView& view, Selection selection);

/// Holds new settings to what the caller asked, for `Store::configure`: returns the cells that they would hide, or
/// throws Fault::Invalid if there are any and that is to be refused.
uint64_t count_or_refuse(const CatalogView& view, const TableSettings& settings, IfDestructive if_destructive);

}  // namespace weft
