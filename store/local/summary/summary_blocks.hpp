#pragma once

#include <functional>
#include <map>

#include "store/local/codec/block.hpp"
#include "store/local/summary/fields.hpp"

namespace weft {

/// Gathers summaries of one width into blocks that are in the order of `by_sensor`.
class SummaryBlocks {
 public:
  using Write = std::function<void(const Chunk&, ChunkIds)>;

  explicit SummaryBlocks(Write write) : write_(std::move(write)) {}

  /// Sensors come in name order, and each column's summaries by ascending time.
  void add(SensorId sensor, ColumnId column, Time time, const FieldValues& fields);
  /// Writes a block if there is enough for one. Best called where no row is half made.
  void write_if_full(bool is_between_sensors);
  void write();

 private:
  Write write_;
  std::vector<SensorId> sensors_;
  std::map<ColumnId, Chunk> by_column_;
  size_t cells_ = 0;
  size_t most_rows_ = 0;
};

}  // namespace weft
