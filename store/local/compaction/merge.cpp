#include "store/local/compaction/merge.hpp"

#include "store/local/compaction/block_cutter.hpp"
#include "store/local/scan/local_scan.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {

std::vector<Segment> write_merge(const Snapshot& inputs, std::span<const TimeRange> windows, const ViewMaker& views,
                                 size_t budget_bytes, const std::stop_token& stop, SegmentWriter& writer) {
  const std::shared_ptr<const LocalView> view = views(inputs);
  const auto sensors = inputs.catalog.table->sensors().sorted();
  const Segment& newest = *inputs.contents->segments.back();
  const bool of_summaries = newest.holds_summaries();
  std::vector<ColumnId> columns = inputs.catalog.table->columns().ids();
  if (of_summaries) columns = field_ids(columns, all_summary_fields());
  const Tombstones expired = (of_summaries ? expired_summaries : expired_cells)(*view, view->settings(), columns);

  std::vector<Segment> segments;
  for (const TimeRange window : windows) {
    if (!of_summaries) writer.summarize_next();
    for (const KeyOrder file : kKeyOrders) {
      const KeyOrder order = newest.order_in(file);
      const BlockWeights weights = BlockWeights::of(order, sensors->size(), columns.size(), budget_bytes);
      const size_t copy_from_cells = weights.usual / 3;  // Smaller blocks are decoded, to join their neighbours.
      LocalScan scan(
          of_summaries ? inputs.lasting_summaries() : inputs, views.resources,
          {.selection = {*sensors, columns, window}, .order = order, .may_split_rows = true, .via = file, .stop = stop},
          expired, copy_from_cells);
      BlockCutter cutter(writer, file, order, budget_bytes, {*sensors, columns});
      while (std::optional<TileContent> content = scan.next_content()) {
        if (content->copied) {
          cutter.write();
          writer.add_block(file, content->copied->entry,
                           {content->copied->bytes.data(), content->copied->bytes.size()});
        } else {
          cutter.add(std::move(content->step.chunk));
        }
      }
      cutter.write();
    }
    if (std::optional<Segment> segment = writer.end_segment(newest.summary_width)) {
      segment->generation = newest.generation;
      segment->deletes_applied = inputs.contents->deletes;
      segment->compacted_at = view->now();
      segments.push_back(std::move(*segment));
    }
  }
  return segments;
}

}  // namespace weft
