#include "store/view/deletion_rules.hpp"

#include <algorithm>
#include <iterator>

namespace weft {

uint64_t for_each_deleted_row(const CatalogView& view, const Deletion& deletion, const TakeRows& take) {
  ScanRequest request{.selection = deletion.selection, .any_order = true, .filters = deletion.filters};
  std::ranges::copy(deletion.tested_columns, std::back_inserter(request.selection.columns));
  uint64_t cells = 0;
  for (const auto scan = view.scan(std::move(request)); const auto step = scan->next();) {
    const Buffer<uint8_t> passing = passing_rows(step->chunk, deletion.filters);
    for (const Column& column : step->chunk.columns) {
      if (column.position >= deletion.selection.columns.size()) break;
      for (const uint32_t row : column.rows) cells += passing[row];
    }
    take(step->chunk, passing);
  }
  return cells;
}

uint64_t count_deleted(const CatalogView& view, const Deletion& deletion) {
  if (!deletion.filters.empty()) return for_each_deleted_row(view, deletion, [](const Chunk&, auto) {});
  return count_summarized_cells(view, deletion.selection) +
         count_cells(view, deletion.selection, hidden_cells(view, view.settings(), deletion.selection, {}));
}

Tombstones all_expired(const CatalogView& view, const TableSettings& settings) {
  return (settings.summary ? expired_summaries : expired_cells)(view, settings, view.catalog().table->columns().ids());
}

void keep_hidden(const CatalogView& view, const TableSettings& before, const TableSettings& after,
                 const TakeTombstones& take) {
  if (is_looser(after, before)) for_each_surplus(view, before, view.everything(), {}, take);
  if (!differ_in_retention(before, after)) return;
  Tombstones expired = all_expired(view, before);
  if (before.summary && !after.summary)
    std::ranges::move(expired_cells(view, before, view.catalog().table->columns().ids()), std::back_inserter(expired));
  take(std::move(expired));
}

}  // namespace weft
