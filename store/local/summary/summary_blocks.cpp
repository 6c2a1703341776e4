#include "store/local/summary/summary_blocks.hpp"

namespace weft {
namespace {

/// A query decodes only a few of the fields, so these blocks have more cells than those of readings.
constexpr size_t kUsualCells = 64 * 1024;
constexpr size_t kMostCells = 2 * kUsualCells;
/// With this many rows a column compresses well, and ending a block with its sensor spares the next one's queries.
constexpr size_t kEnoughRows = 512;
constexpr size_t kMostColumns = 256;

}  // namespace

void SummaryBlocks::add(SensorId sensor, ColumnId column, Time time, const FieldValues& fields) {
  if (sensors_.empty() || sensors_.back() != sensor) sensors_.push_back(sensor);
  Chunk& rows = by_column_[column];
  rows.columns.resize(kSummaryFields);
  rows.sensors.push_back(sensors_.size() - 1);
  rows.times.push_back(time);
  for (size_t field = 0; field < kSummaryFields; ++field) {
    if (fields[field].is_null()) continue;
    rows.columns[field].append(rows.size() - 1, fields[field]);
    cells_ += 1 + fields[field].text.size() / sizeof(uint64_t);
  }
  most_rows_ = std::max(most_rows_, rows.size());
  if (cells_ >= kMostCells) write();
}

void SummaryBlocks::write_if_full(bool is_between_sensors) {
  if (cells_ >= kUsualCells || (is_between_sensors && (most_rows_ >= kEnoughRows || by_column_.size() >= kMostColumns)))
    write();
}

void SummaryBlocks::write() {
  std::vector<ColumnId> ids;
  std::vector<Chunk> parts;
  for (auto& [column, rows] : std::exchange(by_column_, {})) {
    for (size_t field = 0; field < kSummaryFields; ++field) {
      if (rows.columns[field].size() == 0) continue;
      rows.columns[field].position = ids.size();
      ids.push_back(field_id(column, static_cast<SummaryField>(field)));
    }
    std::erase_if(rows.columns, [](const Column& cells) { return cells.size() == 0; });
    parts.push_back(std::move(rows));
  }
  if (!parts.empty()) write_(merge_chunks(std::move(parts)), {sensors_, ids});
  sensors_.clear();
  cells_ = most_rows_ = 0;
}

}  // namespace weft
