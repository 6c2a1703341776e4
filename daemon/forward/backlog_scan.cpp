#include "daemon/forward/backlog_scan.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

#include "daemon/forward/readings_message.hpp"
#include "store/model/chunk_parts.hpp"

namespace weft::forward {
namespace {

/// Ranges share a group if they are of like length and start near each other, so a group's scan reads little that is
/// not owed. The narrowest windows are about a minute wide, and each class is four times the last.
std::pair<int, Time> group_of(TimeRange times) {
  constexpr int kLeastBits = 36;
  constexpr int kMostBits = 62;
  const auto bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(times.last) - static_cast<uint64_t>(times.first)));
  const int width_bits = std::clamp(bits + bits % 2, kLeastBits, kMostBits);
  return {width_bits, times.first >> width_bits};
}

}  // namespace

BacklogScan::BacklogScan(const TableView& view, TableBacklog& backlog, std::stop_token stop)
    : view_(view), stop_(std::move(stop)) {
  std::vector<std::pair<std::string_view, SensorBacklog*>> wanted;
  for (auto& [id, sensor] : backlog.sensors) {
    if (!sensor.times.empty()) wanted.emplace_back(id, &sensor);
  }
  if (wanted.empty()) return;
  std::ranges::sort(wanted);
  SensorSelector selector;
  for (const auto& each : wanted) selector.ids.emplace_back(each.first);
  const std::vector<SensorId> found = view.sensors(selector);

  auto next = found.begin();
  for (const auto& [id, sensor] : wanted) {
    if (next == found.end() || view.sensor_name(*next) != id) {
      without_readings_.push_back({sensor, {}});
      continue;
    }
    for (const TimeRange times : sensor->times.ranges()) {
      Group& group = groups_[group_of(times)];
      if (group.owed.empty() || group.owed.back().sensor != sensor) {
        group.selection.sensors.push_back(*next);
        group.first_owed.push_back(group.owed.size());
      }
      group.owed.push_back({sensor, times});
      group.selection.times.extend(times);
    }
    ++next;
  }
  for (auto& [window, group] : groups_) group.first_owed.push_back(group.owed.size());
}

std::optional<BacklogScan::Step> BacklogScan::next(size_t most_bytes) {
  if (!without_readings_.empty()) return Step{.done = std::exchange(without_readings_, {})};
  if (groups_.empty()) return std::nullopt;
  Group& group = groups_.begin()->second;
  if (!scan_) {
    group.selection.columns = view_.columns_of(group.selection.sensors);
    scan_ = view_.scan({.selection = group.selection, .order = KeyOrder::BySensor, .stop = stop_});
  }
  while (pieces_.empty()) {
    std::optional<ScanStep> scanned = scan_->next();
    if (!scanned) {
      Step last{.done = done_up_to(group.selection.sensors.size() - 1, kMaxTime)};
      scan_.reset();
      groups_.erase(groups_.begin());
      done_ = 0;
      return last;
    }
    keep_owed_rows(scanned->chunk);
    if (!scanned->chunk.empty()) cut_into_pieces(std::move(scanned->chunk), most_bytes);
  }
  Step step{.chunk = std::move(pieces_.front())};
  pieces_.pop_front();
  step.done = done_up_to(step.chunk.sensors.back(), step.chunk.times.back());
  return step;
}

void BacklogScan::keep_owed_rows(Chunk& chunk) const {
  const Group& group = groups_.begin()->second;
  std::vector<uint8_t> keep(chunk.size());
  for (size_t row = 0, end = 0; row < chunk.size(); row = end) {
    end = chunk.end_of_sensor(row);
    const uint32_t sensor = chunk.sensors[row];
    const auto times = std::span(chunk.times).subspan(row, end - row);
    for (size_t each = group.first_owed[sensor]; each < group.first_owed[sensor + 1]; ++each) {
      const auto first = std::ranges::lower_bound(times, group.owed[each].times.first);
      const auto last = std::ranges::upper_bound(times, group.owed[each].times.last);
      std::fill_n(keep.data() + row + (first - times.begin()), last - first, 1);
    }
  }
  if (std::ranges::count(keep, 0) > 0) chunk.keep_rows(keep);
}

void BacklogScan::cut_into_pieces(Chunk chunk, size_t most_bytes) {
  if (unpacked_bytes(chunk) <= most_bytes) return pieces_.push_back(std::move(chunk));
  std::vector<uint32_t> piece_of_row;
  uint32_t piece = 0;
  size_t piece_bytes = 0;
  for (const size_t row_bytes : unpacked_bytes_by_row(chunk)) {
    if (piece_bytes > 0 && piece_bytes + row_bytes > most_bytes) {
      ++piece;
      piece_bytes = 0;
    }
    piece_bytes += row_bytes;
    piece_of_row.push_back(piece);
  }
  std::ranges::move(split_chunk(chunk, piece_of_row, piece + 1), std::back_inserter(pieces_));
}

std::vector<OwedTimes> BacklogScan::done_up_to(uint32_t sensor, Time time) {
  const Group& group = groups_.begin()->second;
  std::vector<OwedTimes> done;
  for (; done_ < group.first_owed[sensor]; ++done_) done.push_back(group.owed[done_]);
  for (size_t each = done_; each < group.first_owed[sensor + 1]; ++each) {
    done.push_back({group.owed[each].sensor, group.owed[each].times.intersection({kMinTime, time})});
  }
  return done;
}

}  // namespace weft::forward
