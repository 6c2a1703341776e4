#pragma once

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <ostream>
#include <string>
#include <thread>
#include <vector>

#include "store/local/local_store.hpp"
#include "store/view/clock.hpp"

namespace weft {

constexpr Time kToday = 1'750'000'000 * kSecond;

/// Stands still until it is moved.
struct SetClock final : Clock {
  [[nodiscard]] Time system() const override { return date + passed; }
  [[nodiscard]] Duration steady() const override { return passed; }
  void sleep(Duration duration, const std::stop_token& stop) override { Clock::sleep(duration / 20, stop); }

  std::atomic<Time> date = kToday;
  std::atomic<Duration> passed = 0;
};

struct CellKey {
  std::string sensor;
  Time time;
  std::string column;

  auto operator<=>(const CellKey&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const CellKey& key) {
    return out << key.sensor << '@' << key.time << '/' << key.column;
  }
};

struct CellValue {
  CellValue(const Value& value) : type(value.type), bits(value.bits), text(value.text) {}
  CellValue(double number = 0) : CellValue(Value::of_float(number)) {}

  ValueType type;
  uint64_t bits;
  std::string text;

  [[nodiscard]] Value value() const { return {type, bits, text}; }
  bool operator==(const CellValue&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const CellValue& cell) {
    return cell.type == ValueType::String ? out << cell.text : out << cell.value().to_double();
  }
};

using Cells = std::map<CellKey, CellValue>;

inline void add_cells(const TableView& view, const Selection& selection, const Chunk& chunk, Cells& cells) {
  for (const Column& column : chunk.columns) {
    for (size_t cell = 0; cell < column.size(); ++cell) {
      const uint32_t row = column.rows[cell];
      cells[{std::string(view.sensor_name(selection.sensors[chunk.sensors[row]])), chunk.times[row],
             std::string(view.column_name(selection.columns[column.position]))}] = column.value(cell);
    }
  }
}

inline Selection everything_in(const TableView& view) { return {view.sensors({}), view.columns(), {}}; }

/// The embedded store in a folder of its own, which goes with it.
class ScratchStore {
 public:
  explicit ScratchStore(size_t memory_bytes = 256 * kMiB) : budget(memory_bytes) {
    std::string pattern = std::filesystem::temp_directory_path() / "weft-test-XXXXXX";
    root_ = ::mkdtemp(pattern.data());
    options.folder = root_ / "data";
    options.clock = clock;
    restart();
  }
  ScratchStore(const ScratchStore&) = delete;
  ScratchStore& operator=(const ScratchStore&) = delete;
  ~ScratchStore() {
    store_.reset();
    std::filesystem::remove_all(root_);
  }

  Store* operator->() { return store_.get(); }
  /// Whatever the new settings hide.
  void configure(const std::function<void(TableSettings&)>& change) {
    store_->configure({}, change, IfDestructive::Apply);
  }
  void restart() {
    store_.reset();
    store_ = open_local_store(options, budget);
  }

  /// Each cell is a row, unless it has the key of the one before.
  WriteResult write(const std::vector<std::pair<CellKey, CellValue>>& cells) {
    Batch batch;
    const uint32_t table = batch.add_table({});
    std::map<std::string, uint32_t> columns;
    for (size_t i = 0; i < cells.size(); ++i) {
      const auto& [key, cell] = cells[i];
      if (!columns.contains(key.column)) columns[key.column] = batch.add_column(table, key.column);
      batch.add_cell(columns[key.column], cell.value());
      if (i + 1 == cells.size() || cells[i + 1].first.sensor != key.sensor || cells[i + 1].first.time != key.time) {
        batch.end_row(batch.add_sensor(table, key.sensor), key.time, i + 1);
      }
    }
    const auto done = std::make_shared<std::promise<WriteResult>>();
    store_->write(batch, [done](WriteResult result) { done->set_value(std::move(result)); });
    return done->get_future().get();
  }

  Cells read_all(KeyOrder via = KeyOrder::BySensor) {
    const auto view = store_->read({});
    const Selection selection = everything_in(*view);
    Cells cells;
    for (const auto scan = view->scan({.selection = selection, .via = via}); const auto step = scan->next();) {
      add_cells(*view, selection, step->chunk, cells);
    }
    return cells;
  }

  /// For what the store does unasked. It moves the clock on, since the store waits for lulls.
  bool eventually(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 3000 && !holds(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      clock->passed += kSecond;
    }
    return holds();
  }

  double metric(std::string_view name) {
    for (const StoreMetric& each : store_->metrics()) {
      if (each.name == name) return each.value;
    }
    throw std::out_of_range(std::string(name));
  }

  MemoryBudget budget;
  std::shared_ptr<SetClock> clock = std::make_shared<SetClock>();
  LocalStoreOptions options;

 private:
  std::filesystem::path root_;
  std::unique_ptr<Store> store_;
};

}  // namespace weft
