#pragma once

#include "store/clickhouse/conditions.hpp"

namespace weft::clickhouse {

/// A sensor's place in a selection, and a time.
struct Key {
  uint32_t sensor;
  Time time;

  auto operator<=>(const Key&) const = default;
};

/// One selection of one stored table: asks about it in SQL, and finds the places of the names in the answers.
class CellSource {
 public:
  /// The selection is not empty. Without `via`, the cheaper table is read.
  CellSource(Database& database, KnownTable table, Selection selection, const Tombstones& hidden,
             std::optional<KeyOrder> via, std::stop_token stop);

  /// Runs SELECT `columns` over the winning cells. `rest` follows the WHERE clause, and may add to it with AND.
  [[nodiscard]] Rows select(std::string_view columns, std::string_view rest) const;

  /// Places::kNone for a name that is not selected.
  [[nodiscard]] uint32_t sensor_place(std::string_view name);
  [[nodiscard]] uint32_t column_place(std::string_view name) const;

  [[nodiscard]] const PlacedSelection& selection() const { return selection_; }
  [[nodiscard]] KeyOrder via() const { return via_; }

 private:
  Database& database_;
  KnownTable table_;
  PlacedSelection selection_;
  KeyOrder via_;
  std::stop_token stop_;
  std::string where_;
  std::shared_ptr<const std::vector<std::string>> column_names_;
  boost::unordered_flat_map<std::string_view, uint32_t, std::hash<std::string_view>> column_places_;
  std::optional<std::string> last_sensor_;
  uint32_t last_place_ = 0;
};

/// For ORDER BY. `time` is the expression that stands for the time.
std::string sorting(KeyOrder order, bool descending, std::string_view time = "time");

/// Cells that come in any order, on their way into a chunk.
class GatheredCells {
 public:
  /// Reads the rest of a row of `kCellColumns`, from the kind on. It is dropped if either place is Places::kNone.
  void read_value(Rows& rows, Key key, uint32_t column);
  void truncate(size_t cells) { cells_.resize(cells); }
  [[nodiscard]] size_t size() const { return cells_.size(); }
  [[nodiscard]] size_t size_bytes() const { return cells_.size() * sizeof(Cell) + strings_.size(); }
  /// Leaves it empty.
  Chunk take();

 private:
  struct Cell {
    Key key;
    uint32_t column;
    ValueType type;
    uint64_t bits;
  };

  std::vector<Cell> cells_;
  std::string strings_;
};

/// Reads a `kind`. Throws Fault::Corrupt.
ValueType read_type(Rows& rows);

}  // namespace weft::clickhouse
