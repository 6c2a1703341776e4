#pragma once

#include "store/model/chunk.hpp"
#include "store/model/limits.hpp"
#include "store/view/tombstone.hpp"

namespace weft::clickhouse {

/// About how many bytes of gathered cells make a step of a scan.
constexpr size_t kStepBytes = 384 * kKiB;

/// A sensor's place in a selection, and a time.
struct Key {
  uint32_t sensor;
  Time time;

  auto operator<=>(const Key&) const = default;
};

/// Cells that come in any order, on their way into a chunk.
class GatheredCells {
 public:
  /// The cell is dropped if either place is kNoPosition.
  void add(Key key, uint32_t column, const Value& value);
  /// Of the cells after the first `kept`, drops those for which `is_unwanted(sensor, column)`.
  void drop_from(size_t kept, const std::function<bool(uint32_t, uint32_t)>& is_unwanted);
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

/// The cells that are not under `hidden`'s spans. Nothing if there are none.
std::optional<ScanStep> step_of(Chunk chunk, const IndexedSelection& selection, const Tombstones& hidden);

}  // namespace weft::clickhouse
