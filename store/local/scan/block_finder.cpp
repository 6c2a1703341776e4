#include "store/local/scan/block_finder.hpp"

#include <utility>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// Reading a block at all costs about as much as decoding this many bytes.
constexpr double kBlockOverheadBytes = 8192;
/// The same for each sensor in it, which is decoded and aggregated on its own.
constexpr double kRunOverheadBytes = 512;
/// Rows that come in the other order have to be merged.
constexpr double kMergingFactor = 1.5;

}  // namespace

PositionRange BlockFinder::positions_between(SensorId first, SensorId last) const {
  const NameTable<SensorId>& names = snapshot_.catalog.table->sensors();
  const std::vector<SensorId>& selected = selection_.sensors;
  const auto selected_before = [&](SensorId sensor) -> int64_t {
    return std::ranges::lower_bound(selected, names.name(sensor), {}, [&](SensorId each) { return names.name(each); }) -
           selected.begin();
  };
  if (!names.has(first) || !names.has(last)) return {0, static_cast<int64_t>(selected.size()) - 1};  // Lost names.
  const uint32_t first_position = selection_.sensor_positions.of(first);
  const uint32_t last_position = selection_.sensor_positions.of(last);
  return {first_position != kNoPosition ? first_position : selected_before(first),
          last_position != kNoPosition ? last_position : selected_before(last) - 1};
}

ScanBlock BlockFinder::block_of(const Segment& segment, KeyOrder via, const BlockEntry& entry,
                                PositionRange sensors) const {
  const size_t cells = std::min<size_t>(entry.cells, size_t{entry.rows} * selection_.columns.size());
  const uint32_t decoded_bytes = (entry.rows + cells) * kBytesPerWeight + entry.text_bytes;
  const size_t selected = std::min<size_t>(entry.sensors, sensors.last - sensors.first + 1);
  const uint32_t selected_bytes = decoded_bytes * selected / std::max(entry.sensors, 1U);
  return {{sensors, entry.times}, segment.generation, decoded_bytes, selected_bytes, &segment, via, entry};
}

void BlockFinder::find_without_twin(const Segment& segment, KeyOrder via, std::vector<ScanBlock>& blocks,
                                    size_t most_bytes) const {
  const TimeRange times = selection_.times;
  if (!segment.times.overlaps(times) || segment.holds_summaries() != snapshot_.of_summaries) return;
  if (!segment.holds_summaries() && !segment.may_have_any(columns_)) return;
  const bool is_by_time = segment.order_in(via) == KeyOrder::ByTime;
  const auto index = indexes_.get(segment, via);
  const BlockEntry* entry = index->data();
  const BlockEntry* end = entry + index->size();
  if (is_by_time) {
    entry = std::partition_point(entry, end, [&](const BlockEntry& each) { return each.times.last < times.first; });
    end = std::partition_point(entry, end, [&](const BlockEntry& each) { return each.times.first <= times.last; });
  }

  for (size_t bytes = 0; entry != end && bytes <= most_bytes;) {
    const PositionRange sensors = positions_between(entry->first_sensor, entry->last_sensor);
    if (!sensors.empty() && entry->times.overlaps(times)) {
      bytes += blocks.emplace_back(block_of(segment, via, *entry, sensors)).decoded_bytes;
    }
    ++entry;
    if (is_by_time || !sensors.empty()) continue;
    // Leaps to the next selected sensor, so that a few sensors far apart cost no more than neighbours.
    if (std::cmp_equal(sensors.first, selection_.sensors.size())) break;
    entry = gallop(entry, end, [&](const BlockEntry& each) {
      return positions_between(each.last_sensor, each.last_sensor).last < sensors.first;
    });
  }
}

void BlockFinder::find(const Segment& segment, KeyOrder via, std::vector<ScanBlock>& blocks, size_t most_bytes) const {
  try {
    find_without_twin(segment, via, blocks, most_bytes);
  } catch (const Error& error) {
    segment.files->report_failure(via, segment.copies[via].offset + segment.copies[via].blocks_bytes, error);
    try {
      find_without_twin(segment, twin_of(via), blocks, most_bytes);
    } catch (const Error& twin_error) {
      if (!hidden_.covers(segment, {{}, segment.times})) segment.fail_unreadable(segment.times, error, twin_error);
    }
  }
}

BlockFinder::Route BlockFinder::estimate(KeyOrder via, KeyOrder order, size_t tile_bytes, size_t most_work) const {
  Route estimate{via};
  double all_selected_bytes = 0;
  std::vector<ScanBlock> blocks;
  const auto passes = [&](double selected_bytes) {
    return kMergingFactor + selected_bytes / static_cast<double>(tile_bytes);
  };
  for (const auto& segment : snapshot_.contents->segments) {
    if (estimate.work > static_cast<double>(most_work)) break;
    blocks.clear();
    find(*segment, via, blocks, most_work);
    double work = 0;
    double selected_bytes = 0;
    for (const ScanBlock& block : blocks) {
      work += kBlockOverheadBytes + kRunOverheadBytes * block.entry.sensors + block.decoded_bytes;
      selected_bytes += block.selected_bytes * block.box.times.share_in(selection_.times);
    }
    // Read across its own order, a table's blocks are decoded again for each tile that they reach into:
    // by_sensor's for the tiles of their window, and by_time's for all.
    estimate.work += work * (via == KeyOrder::BySensor && order != via ? passes(selected_bytes) : 1);
    estimate.blocks += blocks.size();
    all_selected_bytes += selected_bytes;
  }
  if (via == KeyOrder::ByTime && order != via) estimate.work *= passes(all_selected_bytes);
  return estimate;
}

BlockFinder::Route BlockFinder::choose_route(const ScanRequest& request, size_t tile_bytes) const {
  const auto cost_of = [&](KeyOrder via, size_t most_work) {
    return estimate(via, request.any_order ? via : request.order, tile_bytes, most_work);
  };
  if (request.via) return cost_of(*request.via, SIZE_MAX);

  // The likelier table is costed first, so that a small query never goes through all of the other's index.
  const bool are_few_sensors = selection_.sensors.size() * 2 <= snapshot_.catalog.state->sensor_count();
  const Route likely = cost_of(are_few_sensors ? KeyOrder::BySensor : request.order, SIZE_MAX);
  const Route other = cost_of(twin_of(likely.via), static_cast<size_t>(likely.work) + 1);
  return other.work < likely.work ? other : likely;
}

}  // namespace weft
