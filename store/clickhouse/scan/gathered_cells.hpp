#pragma once

#include "store/clickhouse/server/rows.hpp"
#include "store/model/chunk.hpp"

namespace weft::clickhouse {

/// A sensor's place in a selection, and a time.
struct Key {
  uint32_t sensor;
  Time time;

  auto operator<=>(const Key&) const = default;
};

/// Cells that come in any order, on their way into a chunk.
class GatheredCells {
 public:
  /// Reads the rest of a row of `kCellColumns`, from the kind on. It is dropped if either place is kNoPosition.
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
