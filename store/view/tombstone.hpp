#pragma once

#include <memory>
#include <vector>

#include "store/catalog/table_state.hpp"
#include "store/model/positions.hpp"
#include "store/table_view.hpp"

namespace weft {

/// Hides cells of one table, in the generations up to its own, until compaction has dropped them.
struct Tombstone {
  struct Span {
    SensorId sensor;
    TimeRange times;
  };

  /// As made, it hides cells wherever they are. That is how retention and version limits act on a query.
  uint64_t sequence = UINT64_MAX;
  uint64_t generation = UINT64_MAX;
  std::vector<ColumnId> columns;
  TimeRange times = TimeRange::none();  ///< Holds all the spans.
  std::vector<Span> spans;              ///< By sensor id and time. With none, it hides `times` of every sensor.

  void add(SensorId sensor, TimeRange range) {
    spans.push_back({sensor, range});
    times.extend(range);
  }
  /// To be called after the last `add`.
  void sort_spans();
  [[nodiscard]] size_t size_bytes() const;
};

using Tombstones = std::vector<std::shared_ptr<const Tombstone>>;

size_t size_bytes(const Tombstones& tombstones);

/// A selection, with the means to find positions in it.
struct IndexedSelection : Selection {
  explicit IndexedSelection(Selection selection)
      : Selection(std::move(selection)), sensor_positions(sensors), column_positions(columns) {}

  Positions<SensorId> sensor_positions;
  Positions<ColumnId> column_positions;
};

/// Whether the tombstones together hide every cell that `table` lets the sensors have in those columns and times.
bool hide_all(std::span<const Tombstone* const> tombstones, const TableState& table, std::span<const SensorId> sensors,
              const ColumnSet& columns, TimeRange times);

/// Takes the hidden cells out of a chunk of `selection`, and the rows that are left with none.
void apply_tombstones(std::span<const Tombstone* const> tombstones, const IndexedSelection& selection, Chunk& chunk);

}  // namespace weft
