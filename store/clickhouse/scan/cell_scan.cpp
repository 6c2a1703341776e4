#include "store/clickhouse/scan/cell_scan.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kHeadCells = 16384;
/// Less than the head's cells take, so that the head alone gives a step.
constexpr size_t kStepBytes = 384 * kKiB;

}  // namespace

CellScan::CellScan(CellSource source, KeyOrder order, bool descending, Tombstones hidden)
    : source_(std::move(source)), order_(order), descending_(descending), hidden_(std::move(hidden)) {}

void CellScan::ask_for_the_rest() {
  cells_.truncate(row_start_);  // The limit may have cut that row.
  head_cells_.reset();
  head_bytes_ = rows_->received_bytes();
  std::pair major{"sensor", literal(sensor_)};
  std::pair minor{"time", time_literal(time_)};
  if (order_ == KeyOrder::ByTime) std::swap(major, minor);
  rows_ = source_.select(
      kCellColumns, fmt::format("AND {0} {4}= {1} AND ({0} {4} {1} OR {2} {4}= {3}) {5}", major.first, major.second,
                                minor.first, minor.second, descending_ ? '<' : '>', sorting(order_, descending_)));
}

bool CellScan::gather() {
  if (!rows_)
    rows_ = source_.select(kCellColumns, fmt::format("{} LIMIT {}", sorting(order_, descending_), kHeadCells));
  while (ready_.empty()) {
    if (!rows_->next()) {
      if (head_cells_ != kHeadCells) {
        ready_ = cells_.take();
        break;
      }
      ask_for_the_rest();
      continue;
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
    bury(tombstones, source_.selection(), step.chunk);
    if (!step.chunk.empty()) return step;
  }
  return std::nullopt;
}

ScanCost CellScan::cost() const {
  return {.via = source_.via(), .bytes_read = head_bytes_ + (rows_ ? rows_->received_bytes() : 0)};
}

}  // namespace weft::clickhouse
