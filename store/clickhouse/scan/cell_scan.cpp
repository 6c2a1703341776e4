#include "store/clickhouse/scan/cell_scan.hpp"

namespace weft::clickhouse {
namespace {

/// ClickHouse reads this many rows at a time, so to count fewer costs no less.
constexpr uint64_t kFirstCells = 65536;
constexpr uint64_t kReadAhead = 8;

}  // namespace

CellScan::CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden)
    : source_(std::move(source)),
      order_(order),
      descending_(descending),
      hidden_(std::move(hidden)),
      sensors_(order == KeyOrder::BySensor ? source_.selection().sensors.size() - 1 : 0) {}

std::string CellScan::and_offered_sensors() const {
  const size_t last = source_.selection().sensors.size() - 1;
  if (order_ == KeyOrder::ByTime || sensors_.last() - sensors_.first() == last) return "";
  return fmt::format(" AND sensor >= {} AND sensor <= {}",
                     literal(source_.sensor_name(descending_ ? last - sensors_.last() : sensors_.first())),
                     literal(source_.sensor_name(descending_ ? last - sensors_.first() : sensors_.last())));
}

std::string CellScan::and_offered_times() const {
  if (!times_) return "";
  const auto time_at = [&](uint64_t offset) {
    return static_cast<Time>(descending_ ? Int128{span_.last} - offset : Int128{span_.first} + offset);
  };
  const auto [first, last] = std::minmax({time_at(times_->first()), time_at(times_->last())});
  return and_within({first, last});
}

uint64_t CellScan::most_cells() const { return std::max(kFirstCells, asked_cells_ * kReadAhead); }

std::optional<std::string> CellScan::next_stretch() {
  while (!sensors_.is_done()) {
    if (times_ && times_->is_done()) {
      times_.reset();
      sensors_.advance(1);
      continue;
    }
    // In `by_time` any stretch of sensors costs a pass over them all, so only the first few are worth it.
    if (order_ == KeyOrder::BySensor && source_.via() == KeyOrder::ByTime && asked_cells_ >= kFirstCells && !times_) {
      sensors_.offer_the_rest();
      std::string rest = and_offered_sensors();
      sensors_.advance(1);
      return rest;
    }
    Stretches& stretches = times_ ? *times_ : sensors_;
    std::string stretch = and_offered_sensors() + and_offered_times();
    const uint64_t most = most_cells();
    const uint64_t cells = source_.count_stored(stretch, most);
    if (cells == most && stretches.shorten()) continue;
    if (cells == most && !times_) {
      span_ = source_.span(stretch);
      if (!span_.empty()) {
        times_.emplace(static_cast<uint64_t>(Int128{span_.last} - span_.first)).shorten();
        continue;
      }
    }
    asked_cells_ += cells;
    // Aiming at half of the most spares counting again where the next stretch is a little fuller.
    stretches.advance(static_cast<double>(most_cells()) / 2 / static_cast<double>(cells + 1));
    if (cells > 0) return stretch;
  }
  return std::nullopt;
}

bool CellScan::gather() {
  while (ready_.empty()) {
    if (!rows_ || !rows_->next()) {
      // The reader may want no more than the last stretch had.
      ready_ = cells_.take();
      const std::optional<std::string> stretch = ready_.empty() ? next_stretch() : std::nullopt;
      earlier_bytes_ = cost().bytes_read;
      rows_.reset();
      if (!stretch) break;
      rows_ = source_.select(source_.cell_columns(), source_.sorting(order_, descending_), *stretch,
                             merging(order_, descending_));
      continue;
    }
    const std::string_view sensor = rows_->text();
    const bool is_same_sensor = sensor == sensor_;
    if (!is_same_sensor) sensor_ = sensor;
    const uint32_t column = source_.column_place(rows_->text());
    if (const auto time = rows_->fixed<Time>(); !is_same_sensor || time != time_) {
      if (cells_.size_bytes() >= kStepBytes) ready_ = cells_.take();
      time_ = time;
    }
    cells_.add({source_.sensor_place(sensor_), time_}, column, read_value(*rows_));
  }
  return !ready_.empty();
}

std::optional<ScanStep> CellScan::next() {
  while (gather()) {
    if (auto step = step_of(std::exchange(ready_, {}), source_.selection(), hidden_)) return step;
  }
  return std::nullopt;
}

ScanCost CellScan::cost() const {
  return {.via = source_.via(), .bytes_read = earlier_bytes_ + (rows_ ? rows_->received_bytes() : 0)};
}

}  // namespace weft::clickhouse
