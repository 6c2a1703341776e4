#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/model/batch.hpp"
#include "store/model/error.hpp"
#include "store/table_view.hpp"

namespace weft {

/// A row of a batch that the table's settings or a limit kept out.
struct RefusedRow {
  uint32_t row;
  std::shared_ptr<const std::string> reason;  ///< Shared by the rows that were refused alike.
};

/// Starts the reason for a row whose new names do not fit. The rest may tell of the table's other sensors.
constexpr std::string_view kNoRoomForNames = "the memory budget has no room for new names";

struct WriteResult {
  std::optional<Error> failure;     ///< Set if the batch is not known to be stored. Sending it again is safe.
  std::vector<RefusedRow> refused;  ///< Ascending. All other rows are durable and visible.
};

/// The cells of `selection.columns` to delete. Filters may test further columns, which come after those in a chunk.
struct Deletion {
  Selection selection;
  std::vector<ColumnId> tested_columns;
  std::vector<Filter> filters;
};

/// Sets an attribute by hand. Without a value it undoes that, so one that the sensor's id has returns.
struct AttributeChange {
  std::string name;
  std::optional<std::string> value;
};

/// The same changes, for each of some sensors.
struct AttributeEdit {
  std::vector<std::string> sensors;
  std::vector<AttributeChange> changes;
};
using ChooseEdits = std::function<std::vector<AttributeEdit>(const TableView&)>;

/// Gives a new name to one sensor or, with a `column`, to that column of some sensors.
struct Renaming {
  std::vector<SensorId> sensors;  ///< As in a `Selection`.
  std::optional<ColumnId> column;
  std::string name;     ///< Valid, and canonical.
  bool merges = false;  ///< Whether the new name may have readings. Where both names have a cell, its own stays.
};
using ChooseRenaming = std::function<Renaming(const TableView&)>;

/// What to do about new settings that would hide stored cells.
enum class IfDestructive : uint8_t {
  Refuse,
  Apply,
  OnlyCount,  ///< Changes nothing, whether they would or not.
};

struct TableSummary {
  TableName name;
  uint64_t sensors = 0;
  uint64_t stored_cells = 0;  ///< Counts overwritten and deleted cells until compaction drops them.
  uint64_t by_sensor_bytes = 0;
  uint64_t by_time_bytes = 0;
};

/// One Prometheus sample. A name that ends in `_total` is a counter, and any other a gauge.
struct StoreMetric {
  std::string_view name;
  std::string_view help;
  double value;
};

class PinnedFiles;

/// Throws Fault::NotFound unless the view of `table` has the sensor.
inline SensorId require_sensor(const TableName& table, const TableView& view, const std::string& sensor) {
  const std::vector<SensorId> found = view.sensors({.ids = {sensor}});
  if (found.empty()) {
    fail(Fault::NotFound, "table {} has no sensor {}; its first reading creates it", in_quotes(table.table),
         in_quotes(sensor));
  }
  return found[0];
}

/// Where readings are kept. Thread-safe. Calls other than `write` may block on the disk, and throw `Error`:
/// Fault::NotFound for an unknown namespace, table or sensor. A change is durable when its call returns.
class Store {
 public:
  using WriteCompletion = std::function<void(WriteResult)>;

  /// Completes the writes under way, and flushes.
  virtual ~Store() = default;

  /// Never blocks. Calls `done` once, on any thread, which `done` must not hold up. `batch` must live until then.
  virtual void write(const Batch& batch, WriteCompletion done) = 0;

  /// A snapshot that holds every write completed so far.
  [[nodiscard]] virtual std::shared_ptr<const TableView> read(const TableName& table) = 0;

  /// Calls `choose` with a snapshot, deletes from it what that returns, and counts the cells. Later writes stay.
  virtual uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                         bool dry_run) = 0;

  /// Sorted.
  [[nodiscard]] virtual std::vector<std::string> namespaces() = 0;
  /// Sorted by name.
  [[nodiscard]] virtual std::vector<TableSummary> tables(const std::string& space) = 0;
  virtual void create_namespace(const std::string& space) = 0;
  virtual void drop_namespace(const std::string& space) = 0;
  virtual void drop_table(const TableName& table) = 0;
  /// Creates the table if need be. If `change` throws, nothing is changed. With `OnlyCount`, returns the cells that the
  /// change would hide.
  virtual uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                             IfDestructive if_destructive) = 0;
  virtual void set_units(const TableName& table, const Units& changes, UnitSource source) = 0;
  /// Calls `choose` with a snapshot, and makes all of its edits in one step.
  virtual void edit_attributes(const TableName& table, const ChooseEdits& choose) = 0;
  /// The same for one sensor, which has to have readings.
  void set_attributes(const TableName& table, const std::string& sensor, const std::vector<AttributeChange>& changes) {
    edit_attributes(table, [&](const TableView& view) {
      require_sensor(table, view, sensor);
      return std::vector<AttributeEdit>{{{sensor}, changes}};
    });
  }
  /// Those that a sensor has, or would have with its first reading. Never blocks.
  [[nodiscard]] virtual std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) = 0;

  /// Calls `choose` with a snapshot, moves what that returns to its new name in one step, and counts the cells. Later
  /// writes keep the names that they were sent with.
  virtual uint64_t rename(const TableName& table, const ChooseRenaming& choose, bool dry_run) = 0;

  /// Adds summaries in the form of `SummaryView::as_table`, for an import. Those that it has already stay as they are.
  virtual void write_summaries(const Batch& /*summaries*/) {
    fail(Fault::Invalid, "summaries need the embedded store; the ClickHouse back end keeps none");
  }

  /// Returns when all completed writes are in both stored tables.
  virtual void flush() = 0;
  /// Flushes, and returns when the stored tables are also fully merged.
  virtual void compact() = 0;
  /// Files that hold every write completed so far, to back up or verify.
  [[nodiscard]] virtual std::shared_ptr<PinnedFiles> pin_files() {
    fail(Fault::Invalid, "this back end keeps no files of its own; back it up and check it with its own tools");
  }

  /// What an operator should know of: why writes are refused, jobs that are stuck, and the like. A sentence each.
  /// Never blocks on the disk.
  [[nodiscard]] virtual std::vector<std::string> problems() = 0;
  /// Never blocks on the disk.
  [[nodiscard]] virtual std::vector<StoreMetric> metrics() = 0;
};

}  // namespace weft
