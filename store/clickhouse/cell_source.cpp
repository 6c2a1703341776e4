#include "store/clickhouse/cell_source.hpp"

namespace weft::clickhouse {
namespace {

/// `by_sensor` reads a whole granule for each series, and `by_time` the readings of every other sensor.
KeyOrder cheaper_table(const TableCatalog& table, const Selection& selection) {
  constexpr size_t kFewSensors = 16;
  const size_t sensors = selection.sensors.size();
  const bool are_many = sensors > kFewSensors && sensors * kFewSensors > table.sensors().size();
  return are_many && selection.times.first != kMinTime ? KeyOrder::ByTime : KeyOrder::BySensor;
}

}  // namespace

CellSource::CellSource(Database& database, KnownTable table, Selection selection, const Tombstones& hidden,
                       std::optional<KeyOrder> via, std::stop_token stop)
    : database_(database),
      table_(std::move(table)),
      selection_(std::move(selection)),
      via_(via.value_or(cheaper_table(*table_.catalog, selection_))),
      stop_(std::move(stop)),
      where_(selected_cells(table_, selection_, hidden)),
      column_names_(table_.catalog->columns()) {
  for (const ColumnId column : selection_.columns)
    column_places_.emplace((*column_names_)[column], column_places_.size());
}

Rows CellSource::select(std::string_view columns, std::string_view rest) const {
  return database_.client().select(
      fmt::format("{} FROM {} FINAL WHERE {} {}", columns, database_.table(via_), where_, rest), stop_);
}

uint32_t CellSource::sensor_place(std::string_view name) {
  if (last_sensor_ != name) {
    const auto sensor = table_.catalog->sensors().find(name);
    last_sensor_ = name;
    last_place_ = sensor ? selection_.sensor_places.of(*sensor) : Places::kNone;
  }
  return last_place_;
}

uint32_t CellSource::column_place(std::string_view name) const {
  const auto found = column_places_.find(name);
  return found == column_places_.end() ? Places::kNone : found->second;
}

std::string sorting(KeyOrder order, bool descending, std::string_view time) {
  const std::string_view way = descending ? " DESC" : "";
  return order == KeyOrder::BySensor ? fmt::format("ORDER BY sensor{0}, {1}{0}", way, time)
                                     : fmt::format("ORDER BY {1}{0}, sensor{0}", way, time);
}

ValueType read_type(Rows& rows) {
  const auto type = rows.fixed<ValueType>();
  expect(type != ValueType::Null && type <= ValueType::String, "a known kind of cell from ClickHouse");
  return type;
}

void GatheredCells::read_value(Rows& rows, Key key, uint32_t column) {
  const ValueType type = read_type(rows);
  const auto float_bits = rows.fixed<uint64_t>();
  const auto other_bits = rows.fixed<uint64_t>();
  const std::string_view text = rows.text();
  if (key.sensor == Places::kNone || column == Places::kNone) return;
  cells_.push_back(
      {key, column, type, type == ValueType::String ? store_text(strings_, text) : float_bits | other_bits});
}

Chunk GatheredCells::take() {
  if (!std::ranges::is_sorted(cells_, {}, &Cell::key)) std::ranges::sort(cells_, {}, &Cell::key);
  Chunk chunk;
  std::map<uint32_t, Column> columns;
  for (const Cell& cell : cells_) {
    if (chunk.empty() || cell.key != Key{chunk.sensors.back(), chunk.times.back()}) {
      chunk.sensors.push_back(cell.key.sensor);
      chunk.times.push_back(cell.key.time);
    }
    columns[cell.column].append(chunk.size() - 1, cell.type == ValueType::String
                                                      ? Value::of_string(stored_text(strings_, cell.bits))
                                                      : Value{cell.type, cell.bits, {}});
  }
  for (auto& [id, column] : columns) chunk.columns.emplace_back(std::move(column)).id = id;
  cells_.clear();
  strings_.clear();
  return chunk;
}

}  // namespace weft::clickhouse
