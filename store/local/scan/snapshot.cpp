#include "store/local/scan/snapshot.hpp"

#include "store/local/summary/fields.hpp"

namespace weft {

bool Snapshot::may_have_readings(TimeRange wanted) const {
  return unflushed_times().overlaps(wanted) || std::ranges::any_of(contents->segments, [&](const auto& segment) {
           return !segment->holds_summaries() && segment->times.overlaps(wanted);
         });
}

Snapshot Snapshot::lasting_summaries() const {
  TableContents own{.deletes = contents->deletes, .settings = contents->settings};
  std::ranges::copy_if(contents->segments, std::back_inserter(own.segments), &Segment::holds_summaries);
  for (const auto& tombstone : contents->tombstones) {
    if (std::ranges::none_of(own.segments, [&](const auto& segment) { return reaches(*tombstone, *segment); }))
      continue;
    const auto by_field = std::make_shared<Tombstone>(*tombstone);
    by_field->columns = field_ids(tombstone->columns, all_summary_fields());
    own.tombstones.push_back(by_field);
  }
  return {catalog, std::make_shared<TableContents>(std::move(own)), generation, {}, true};
}

Snapshot Snapshot::quick_summaries(const Segment& segment, Duration width) const {
  TableContents own;
  for (const QuickSummaries& each : segment.quick_summaries) {
    if (each.rows->summary_width == width) own.segments.push_back(each.rows);
  }
  return {catalog, std::make_shared<TableContents>(std::move(own)), generation, {}, true};
}

}  // namespace weft
