#include "store/local/scan/hidden_cells.hpp"

namespace weft {
namespace {

constexpr size_t kFewSpans = 64;

}  // namespace

HiddenCells::HiddenCells(const Snapshot& snapshot, const IndexedSelection& selection, Tombstones hidden)
    : snapshot_(snapshot), selection_(selection), tombstones_(std::move(hidden)) {
  tombstones_.insert(tombstones_.end(), snapshot.contents->tombstones.begin(), snapshot.contents->tombstones.end());
  std::erase_if(tombstones_, [&](const auto& tombstone) { return !tombstone->times.overlaps(selection.times); });
}

std::vector<const Tombstone*> HiddenCells::over(const ScanBlock& block) const {
  const auto touches = [&](const Tombstone::Span& span) {
    return span.times.overlaps(block.box.times) &&
           block.box.sensors.contains(selection_.sensor_positions.of(span.sensor));
  };
  std::vector<const Tombstone*> over;
  for (const auto& tombstone : tombstones_) {
    const bool is_reached =
        block.segment != nullptr ? reaches(*tombstone, *block.segment) : block.generation <= tombstone->generation;
    if (!is_reached || !tombstone->times.overlaps(block.box.times)) continue;
    if (tombstone->spans.empty() || tombstone->spans.size() > kFewSpans ||
        std::ranges::any_of(tombstone->spans, touches)) {
      over.push_back(tombstone.get());
    }
  }
  return over;
}

bool HiddenCells::covers(const Segment& segment, const Box& box) const {
  if (segment.holds_summaries()) return false;  // The scan names their fields, which the catalog does not know.
  const Box selected = box.intersection({{0, std::ssize(selection_.sensors) - 1}, selection_.times});
  const auto sensors = selection_.sensors.begin();
  return selected.empty() || hide_all(tombstones_, *snapshot_.catalog.state, segment,
                                      {{sensors + selected.sensors.first, sensors + selected.sensors.last + 1},
                                       selection_.columns,
                                       selected.times});
}

bool hide_all(const Tombstones& tombstones, const TableState& table, const Segment& segment, const Selection& cells) {
  std::vector<const Tombstone*> reaching;
  for (const auto& tombstone : tombstones) {
    if (reaches(*tombstone, segment)) reaching.push_back(tombstone.get());
  }
  ColumnSet columns = ColumnSet::of(cells.columns);
  if (segment.columns) columns = columns.shared_with(*segment.columns);
  if (hide_all(reaching, table, cells.sensors, columns, cells.times)) return true;

  // The sensors that are not hidden may have nothing in this segment.
  std::optional<std::vector<SensorId>> listed;
  try {
    listed = read_sensor_list(segment);
  } catch (const Error&) {
    return false;
  }
  if (!listed) return false;
  std::vector<SensorId> sensors = cells.sensors;
  std::erase_if(sensors, [&](SensorId sensor) { return !std::ranges::binary_search(*listed, sensor); });
  return hide_all(reaching, table, sensors, columns, cells.times);
}

}  // namespace weft
