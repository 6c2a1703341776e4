#include "store/clickhouse/scan/brief_scan.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kFewCells = 8192;

}  // namespace

bool is_brief(const Selection& selection) {
  const auto series = static_cast<double>(selection.sensors.size() * selection.columns.size());
  return series * std::max(1.0, selection.times.length() / kSecond) < kFewCells;
}

std::optional<Chunk> BriefScan::fetch_all(CellSource& source) {
  GatheredCells cells;
  Rows rows = source.select(source.cell_columns(), fmt::format("LIMIT {}", kFewCells));
  size_t count = 0;
  const auto are_few = [&] { return count < kFewCells && cells.size_bytes() < kStepBytes; };
  for (; are_few() && rows.next(); ++count) {
    const uint32_t sensor = source.sensor_place(rows.text());
    const uint32_t column = source.column_place(rows.text());
    const auto time = rows.fixed<Time>();
    cells.add({sensor, time}, column, read_value(rows));
  }
  cost_.bytes_read = rows.received_bytes();
  return are_few() ? std::optional(cells.take()) : std::nullopt;
}

std::optional<ScanStep> BriefScan::next() {
  if (std::optional<CellSource> source = std::move(source_)) {
    source_.reset();
    if (auto chunk = fetch_all(*source)) return step_of(std::move(*chunk), source->selection(), hidden_);
    longer_ = otherwise_(std::move(*source));
  }
  return longer_ ? longer_->next() : std::nullopt;
}

ScanCost BriefScan::cost() const {
  return {.via = cost_.via, .bytes_read = cost_.bytes_read + (longer_ ? longer_->cost().bytes_read : 0)};
}

}  // namespace weft::clickhouse
