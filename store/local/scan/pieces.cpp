#include "store/local/scan/pieces.hpp"

#include <cmath>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// Reading a block at all costs about as much as decoding this many bytes.
constexpr double kBlockOverheadBytes = 8192;
/// And so does each sensor in it, which is decoded and aggregated on its own.
constexpr double kRunOverheadBytes = 512;
/// Rows that come in the other order have to be merged.
constexpr double kMergingFactor = 1.5;

}  // namespace

SensorRange PieceFinder::places_between(SensorId first, SensorId last) const {
  const SensorNames& names = snapshot_.table->sensors();
  const std::vector<SensorId>& selected = selection_.sensors;
  const auto selected_before = [&](SensorId sensor) -> int64_t {
    return std::ranges::lower_bound(selected, names.name(sensor), {}, [&](SensorId each) { return names.name(each); }) -
           selected.begin();
  };
  if (std::max(first, last) >= names.size()) return {0, static_cast<int64_t>(selected.size()) - 1};  // Lost names.
  const uint32_t first_place = selection_.sensor_places.of(first);
  const uint32_t last_place = selection_.sensor_places.of(last);
  return {first_place != Places::kNone ? first_place : selected_before(first),
          last_place != Places::kNone ? last_place : selected_before(last) - 1};
}

void PieceFinder::find_strictly(const Segment& segment, KeyOrder via, std::vector<Piece>& pieces) const {
  const TimeRange times = selection_.times;
  if (!segment.times.overlaps(times)) return;
  const auto index = indexes_.get(segment, via);
  const auto last_place = static_cast<int64_t>(selection_.sensors.size()) - 1;
  const auto ends_before = [&](const BlockEntry& each, int64_t place) {
    return places_between(each.last_sensor, each.last_sensor).last < place;
  };
  const BlockEntry* const end = std::to_address(index->end());
  const BlockEntry* entry = std::partition_point(index->data(), end, [&](const BlockEntry& each) {
    return via == KeyOrder::ByTime ? each.times.last < times.first : ends_before(each, 0);
  });
  for (; entry != end && (via == KeyOrder::BySensor || entry->times.first <= times.last); ++entry) {
    const Box box{places_between(entry->first_sensor, entry->last_sensor), entry->times};
    if (via == KeyOrder::BySensor && box.sensors.first > last_place) break;
    if (via == KeyOrder::BySensor && box.sensors.empty()) {  // The next selected sensor may be far ahead.
      entry = gallop(entry + 1, end, [&](const BlockEntry& each) { return ends_before(each, box.sensors.first); }) - 1;
    }
    if (box.sensors.empty() || !box.times.overlaps(times)) continue;
    const size_t cells = std::min<size_t>(entry->cells, size_t{entry->rows} * selection_.columns.size());
    const uint32_t decoded_bytes = (entry->rows + cells) * kBytesPerWeight + entry->text_bytes;
    const size_t sensors = std::min<size_t>(entry->sensors, box.sensors.last - box.sensors.first + 1);
    pieces.push_back({box, segment.generation, decoded_bytes,
                      static_cast<uint32_t>(decoded_bytes * sensors / std::max(entry->sensors, 1U)), &segment, via,
                      *entry});
  }
}

void PieceFinder::find(const Segment& segment, KeyOrder via, std::vector<Piece>& pieces) const {
  try {
    return find_strictly(segment, via, pieces);
  } catch (const Error& error) {
    segment.files->report_damage(via, segment.copies[via].offset + segment.copies[via].blocks_bytes, error);
  }
  try {
    find_strictly(segment, twin_of(via), pieces);
  } catch (const Error& error) {
    segment.files->fail_beyond_repair(error);
  }
}

PieceFinder::Route PieceFinder::estimate(KeyOrder via, KeyOrder order, size_t tile_bytes, double most_work) const {
  Route estimate{via};
  double all_selected_bytes = 0;
  std::vector<Piece> pieces;
  const auto passes = [&](double selected_bytes) {
    return kMergingFactor + selected_bytes / static_cast<double>(tile_bytes);
  };
  for (const auto& segment : snapshot_.contents->segments) {
    if (estimate.work > most_work) break;
    pieces.clear();
    find(*segment, via, pieces);
    double work = 0;
    double selected_bytes = 0;
    for (const Piece& piece : pieces) {
      work += kBlockOverheadBytes + kRunOverheadBytes * piece.entry.sensors + piece.decoded_bytes;
      selected_bytes += piece.selected_bytes * piece.box.times.share_in(selection_.times);
    }
    // Read across its own order, a table's blocks are decoded again for each tile that they reach into:
    // by_sensor's for the tiles of their window, and by_time's for all.
    estimate.work += work * (via == KeyOrder::BySensor && order != via ? passes(selected_bytes) : 1);
    estimate.pieces += pieces.size();
    all_selected_bytes += selected_bytes;
  }
  if (via == KeyOrder::ByTime && order != via) estimate.work *= passes(all_selected_bytes);
  return estimate;
}

PieceFinder::Route PieceFinder::choose_route(const ScanRequest& request, size_t tile_bytes) const {
  const auto cost_of = [&](KeyOrder via, double most_work) {
    return estimate(via, request.any_order ? via : request.order, tile_bytes, most_work);
  };
  if (request.via) return cost_of(*request.via, HUGE_VAL);

  // The likelier table is costed first, so that a small query never goes through all of the other's index.
  const bool are_few_sensors = selection_.sensors.size() * 2 <= snapshot_.table->sensors().size();
  const Route likely = cost_of(are_few_sensors ? KeyOrder::BySensor : request.order, HUGE_VAL);
  const Route other = cost_of(twin_of(likely.via), likely.work);
  return other.work < likely.work ? other : likely;
}

}  // namespace weft
