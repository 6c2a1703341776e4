#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/chunk.hpp"
#include "store/model/filter.hpp"
#include "store/model/ids.hpp"
#include "store/model/names.hpp"
#include "store/model/table_settings.hpp"
#include "store/model/totals.hpp"
#include "store/model/units.hpp"

namespace weft {

class Buckets;
class SummaryView;

/// One of the two key orders, and the stored table that is kept in it.
enum class KeyOrder : uint8_t { BySensor = 0, ByTime = 1 };

constexpr std::string_view name_of(KeyOrder order) { return order == KeyOrder::BySensor ? "by_sensor" : "by_time"; }

/// Which sensors are meant: those that meet every part that is given.
struct SensorSelector {
  std::vector<std::string> ids;
  std::string prefix;
  std::vector<Attribute> attributes;  ///< Different names must all match; of one name's values, any.
};

/// Cells of a table. Chunks name sensors and columns by their positions in these lists.
struct Selection {
  std::vector<SensorId> sensors;  ///< In the order that `TableView::sensors` gave, or any subsequence of it.
  std::vector<ColumnId> columns;  ///< In any order; none twice.
  TimeRange times;
};

struct ScanRequest {
  Selection selection;
  /// Each chunk's keys follow all keys of the chunks before it in this order, or precede them if `descending`.
  /// Inside a chunk, rows always ascend by (sensor, time).
  KeyOrder order = KeyOrder::BySensor;
  bool descending = false;
  /// In place of `order`, asks only that each sensor's rows follow each other in time, from chunk to chunk.
  bool any_order = false;
  /// Lets a row that is too large for memory come in several steps, with its columns in order (reversed, if
  /// descending).
  bool may_split_rows = false;
  std::optional<KeyOrder> via;  ///< The stored table to read; by default the cheaper.
  /// Rows that fail these may be left out, to save work. The caller still has to apply them.
  std::vector<Filter> filters;
  /// If set, the caller needs only the totals of each sensor in each of these. They outlive the scan.
  /// Summaries then cover exactly the rows that pass `filters`.
  const Buckets* buckets = nullptr;
  std::stop_token stop;  ///< Once requested, the scan throws Fault::Unavailable.
};

/// Stands in for cells of one sensor and column that lie in one bucket.
struct Summary {
  uint32_t sensor;
  uint32_t column;
  Time time;  ///< Of the first row that it covers.
  Totals totals;
};

/// One step of a scan. It has rows or summaries, never both and never neither.
struct ScanStep {
  Chunk chunk;                     ///< Every row has a cell.
  std::vector<Summary> summaries;  ///< Only if `buckets` were given. Sorted, and following each other, as rows would.
};

struct ScanCost {
  KeyOrder via = KeyOrder::BySensor;
  uint64_t blocks_read = 0;
  uint64_t blocks_skipped = 0;
  uint64_t bytes_read = 0;
  uint64_t summaries_read = 0;
  uint64_t cells_summarized = 0;  ///< Those that the summaries stood in for.
};

/// Streams a selection in steps of bounded size. One thread at a time may use it; it keeps its snapshot alive.
class Scan {
 public:
  virtual ~Scan() = default;
  /// Nothing at the end.
  virtual std::optional<ScanStep> next() = 0;
  /// So far.
  [[nodiscard]] virtual ScanCost cost() const = 0;
};

/// Asks for the cells nearest to one end of a selection's time range.
struct EdgeRequest {
  enum class End { Newest, Oldest };

  Selection selection;
  End end = End::Newest;
  uint32_t versions = 1;  ///< How many, for each sensor and column.
  std::stop_token stop;
  bool needs_text = true;  ///< If not, text may come back empty, so that only times take memory.
};

/// One table as it stood at one moment, less what deletes, retention and version limits hide. Thread-safe.
/// A sensor, column or attribute that has no readings left is not in it. Its string views live as long as it does.
/// It holds memory and files, so it should live no longer than its request. If the store needs those back, its scans
/// throw Fault::Unavailable.
class TableView {
 public:
  virtual ~TableView() = default;

  [[nodiscard]] virtual const TableSettings& settings() const = 0;
  /// They are apart from the other settings, since writes fill them in. Some may be of columns with no readings.
  [[nodiscard]] virtual const Units& units() const = 0;

  /// The matching sensors, sorted by their ids' bytes.
  [[nodiscard]] virtual std::vector<SensorId> sensors(const SensorSelector& selector) const = 0;
  [[nodiscard]] virtual std::string_view sensor_name(SensorId sensor) const = 0;
  /// Sorted by name: those in its id, as changed by `Store::set_attributes`.
  [[nodiscard]] virtual std::vector<Attribute> attributes(SensorId sensor) const = 0;
  /// Sorted.
  [[nodiscard]] virtual std::vector<std::string> attribute_names() const = 0;

  /// The columns in which any of `sensors` has a reading, ascending.
  [[nodiscard]] virtual std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const = 0;
  /// Those of all the sensors.
  [[nodiscard]] virtual std::vector<ColumnId> columns() const { return columns_of(sensors({})); }
  /// Names are canonical.
  [[nodiscard]] virtual std::string_view column_name(ColumnId column) const = 0;
  [[nodiscard]] virtual std::optional<ColumnId> find_column(std::string_view name) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Scan> scan(ScanRequest request) const = 0;
  /// One chunk, sorted by (sensor, time), so ask for a few thousand sensors at a time. The newest cells are cached.
  /// Where readings have expired into summaries, a series' first and last two readings are still found.
  [[nodiscard]] virtual Chunk edge(const EdgeRequest& request) const = 0;
  /// Null if it has no stored summaries.
  [[nodiscard]] virtual const SummaryView* summaries() const { return nullptr; }
};

}  // namespace weft
