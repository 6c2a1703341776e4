#include "store/local/rename/renamed_copy.hpp"

#include <algorithm>
#include <iterator>

#include "store/local/compaction/block_cutter.hpp"
#include "store/local/compaction/merge_plan.hpp"
#include "store/local/summary/fields.hpp"

namespace weft {
namespace {

/// Copies either readings, or lasting summaries. One of those is several cells, which stay or go together.
class Copier {
 public:
  /// `summary_width` is 0 for readings.
  Copier(const TableView& cells, Duration summary_width, const RenamedCopy& copy, const CopyResources& resources)
      : cells_(cells),
        summary_width_(summary_width),
        copy_(copy),
        resources_(resources),
        from_({copy.from.sensors, cell_ids(copy.from.columns), {}}),
        to_columns_(cell_ids(copy.to.columns)) {}

  void write(const Segments& stored, SegmentWriter& writer, std::vector<Segment>& written) const {
    Segments alike = stored;
    std::erase_if(alike, [&](const auto& segment) { return segment->holds_summaries() != of_summaries(); });
    if (alike.empty()) return;
    for (const TimeRange window : windows_for_merging(alike, resources_.reserve.segment_bytes())) {
      if (!of_summaries()) writer.summarize_next();
      for (const KeyOrder file : kKeyOrders) write_blocks(window, file, writer);
      if (std::optional<Segment> segment = writer.end_segment(summary_width_)) written.push_back(std::move(*segment));
    }
  }

 private:
  [[nodiscard]] bool of_summaries() const { return summary_width_ != 0; }

  [[nodiscard]] std::vector<ColumnId> cell_ids(const std::vector<ColumnId>& columns) const {
    return of_summaries() ? field_ids(columns, all_summary_fields()) : columns;
  }

  void write_blocks(TimeRange window, KeyOrder file, SegmentWriter& writer) const {
    const KeyOrder order = of_summaries() ? KeyOrder::BySensor : file;
    BlockCutter cutter(writer, file, order, resources_.budget_bytes, {copy_.to.sensors, to_columns_});
    const auto scan = cells_.scan(
        {.selection = {from_.sensors, from_.columns, window}, .order = order, .may_split_rows = !of_summaries()});
    while (std::optional<ScanStep> step = scan->next()) {
      if (resources_.reserve.spare_bytes() == 0)
        fail(Fault::Unavailable, "a rename copies its readings, and the disk has no room for that; free some space");
      if (copy_.may_collide) drop_collisions(step->chunk);
      if (!step->chunk.empty()) cutter.add(std::move(step->chunk));
    }
    cutter.write();
  }

  void drop_collisions(Chunk& chunk) const {
    const uint32_t first = chunk.sensors.front();
    const auto sensors = std::span(copy_.to.sensors).subspan(first, chunk.sensors.back() - first + 1);
    const Selection taken{{sensors.begin(), sensors.end()},
                          of_summaries() ? field_ids(copy_.to.columns, {SummaryField::Count}) : copy_.to.columns,
                          {std::ranges::min(chunk.times), std::ranges::max(chunk.times)}};
    const auto scan = cells_.scan({.selection = taken, .any_order = true, .may_split_rows = !of_summaries()});
    while (const std::optional<ScanStep> step = scan->next()) {
      for (const Column& column : step->chunk.columns) {
        Tombstone collisions{.columns = cell_ids({copy_.from.columns[column.position]})};
        for (const uint32_t row : column.rows) {
          const Time time = step->chunk.times[row];
          collisions.add(from_.sensors[first + step->chunk.sensors[row]], {time, time});
        }
        collisions.sort_spans();
        const Tombstone* const only = &collisions;
        apply_tombstones({&only, 1}, from_, chunk);
      }
    }
  }

  const TableView& cells_;
  Duration summary_width_;
  const RenamedCopy& copy_;
  const CopyResources& resources_;
  IndexedSelection from_;
  std::vector<ColumnId> to_columns_;
};

}  // namespace

std::vector<Segment> write_renamed_copy(const LocalView& view, const RenamedCopy& copy, const CopyResources& resources,
                                        SegmentWriter& writer) {
  const Segments& stored = view.snapshot().contents->segments;
  std::vector<Segment> written;
  Copier(view, 0, copy, resources).write(stored, writer, written);
  if (const std::optional<SummarySettings>& summary = view.settings().summary)
    Copier(*view.summaries()->as_table(), summary->every, copy, resources).write(stored, writer, written);
  return written;
}

}  // namespace weft
