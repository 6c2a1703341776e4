#pragma once

#include <memory>
#include <vector>

#include "store/catalog/column_set.hpp"
#include "store/table_view.hpp"
#include "store/view/places.hpp"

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
};

using Tombstones = std::vector<std::shared_ptr<const Tombstone>>;

/// A selection, with the means to find its places.
struct PlacedSelection : Selection {
  explicit PlacedSelection(Selection selection)
      : Selection(std::move(selection)), sensor_places(sensors), column_places(columns) {}

  Places sensor_places;
  Places column_places;
};

/// Takes the hidden cells out of a chunk of `selection`, and the rows that are left with none.
void bury(std::span<const Tombstone* const> tombstones, const PlacedSelection& selection, Chunk& chunk);

}  // namespace weft
