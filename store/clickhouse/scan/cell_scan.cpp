#include "store/clickhouse/scan/cell_scan.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kHeadCells = 16384;
/// Less than the head's cells take, so that the head alone gives a step.
constexpr size_t kStepBytes = 384 * kKiB;
constexpr Duration kStretchGrowth = 16;
constexpr size_t kFirstSensors = 4;

}  // namespace

CellScan::CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden)
    : source_(std::move(source)),
      order_(order),
      descending_(descending),
      hidden_(std::move(hidden)),
      unasked_(source_.selection().times) {}

std::string CellScan::next_stretch() {
  if (order_ == source_.via()) return order_ == KeyOrder::ByTime ? next_times() : next_sensors();
  unasked_ = TimeRange::none();  // In the other table, a stretch would cost as much as the whole.
  return "";
}

std::string CellScan::next_sensors() {
  const size_t all = source_.selection().sensors.size();
  const size_t first = asked_sensors_;
  asked_sensors_ = std::min(all, first * kStretchGrowth + kFirstSensors);
  if (asked_sensors_ == all) unasked_ = TimeRange::none();
  return fmt::format("AND sensor >= {} AND sensor <= {}",
                     literal(source_.sensor_name(descending_ ? all - asked_sensors_ : first)),
                     literal(source_.sensor_name(descending_ ? all - first - 1 : asked_sensors_ - 1)));
}

std::string CellScan::next_times() {
  if (descending_ ? unasked_.last == kMaxTime : unasked_.first == kMinTime) unasked_ = source_.extent();
  TimeRange times = unasked_;
  if (descending_) {
    times.first = std::max(times.first, shifted(times.last, -stretch_time_));
  } else if (const Time last = shifted(times.first, stretch_time_);
             last < system_time()) {  // Little lies after the present.
    times.last = std::min(times.last, last);
  }
  if (times == unasked_) {
    unasked_ = TimeRange::none();
  } else {
    unasked_ = descending_ ? TimeRange{unasked_.first, times.first - 1} : TimeRange{times.last + 1, unasked_.last};
  }
  stretch_time_ = std::min(stretch_time_, kMaxTime / kStretchGrowth) * kStretchGrowth;
  return and_within(times);
}

std::string CellScan::after_the_head() const {
  std::pair major{"sensor", literal(sensor_)};
  std::pair minor{"time", time_literal(time_)};
  if (order_ == KeyOrder::ByTime) std::swap(major, minor);
  return fmt::format("AND {0} {4}= {1} AND ({0} {4} {1} OR {2} {4}= {3})", major.first, major.second, minor.first,
                     minor.second, descending_ ? '<' : '>');
}

bool CellScan::ask_for_more() {
  const std::string sorted = sorting(order_, descending_);
  std::string rest;
  if (head_cells_ == kHeadCells) {
    cells_.truncate(row_start_);
    head_cells_.reset();
    rest = fmt::format("{} {}", after_the_head(), sorted);
  } else if (!unasked_.empty()) {
    stretch_ = next_stretch();
    rest = head_cells_ ? fmt::format("{} LIMIT {}", sorted, kHeadCells - *head_cells_) : sorted;
  } else {
    return false;
  }
  earlier_bytes_ = cost().bytes_read;
  rows_ = source_.select(kCellColumns, rest, stretch_,
                         merging(order_, descending_, head_cells_ ? kHeadCells - *head_cells_ : UINT64_MAX));
  return true;
}

bool CellScan::gather() {
  while (ready_.empty()) {
    if (!rows_ || !rows_->next()) {
      if (ask_for_more()) continue;
      ready_ = cells_.take();
      break;
    }
    if (head_cells_) ++*head_cells_;
    const std::string_view sensor = rows_->text();
    const bool is_same_sensor = sensor == sensor_;
    if (!is_same_sensor) sensor_ = sensor;
    const uint32_t column = source_.column_place(rows_->text());
    if (const auto time = rows_->fixed<Time>(); !is_same_sensor || time != time_) {
      if (cells_.size_bytes() >= kStepBytes) ready_ = cells_.take();
      time_ = time;
      row_start_ = cells_.size();
    }
    cells_.read_value(*rows_, {source_.sensor_place(sensor_), time_}, column);
  }
  return !ready_.empty();
}

std::optional<ScanStep> CellScan::next() {
  std::vector<const Tombstone*> tombstones;
  for (const auto& tombstone : hidden_) tombstones.push_back(tombstone.get());
  while (gather()) {
    ScanStep step{std::exchange(ready_, {})};
    apply_tombstones(tombstones, source_.selection(), step.chunk);
    if (!step.chunk.empty()) return step;
  }
  return std::nullopt;
}

ScanCost CellScan::cost() const {
  return {.via = source_.via(), .bytes_read = earlier_bytes_ + (rows_ ? rows_->received_bytes() : 0)};
}

}  // namespace weft::clickhouse
