#pragma once

#include <optional>
#include <vector>

#include "store/local/codec/column_codec.hpp"
#include "store/model/totals.hpp"
#include "store/table_view.hpp"

// The one block format of both stored tables: a head, with the keys and a list of columns, and then a frame for each
// column that is too large to sit in the head. The head and each frame have their own checksum.

namespace weft {

/// The ids that a chunk's positions stand for.
struct ChunkIds {
  std::span<const SensorId> sensors;  ///< In name order.
  std::span<const ColumnId> columns;  ///< Ascending.
};

/// Appends `chunk`, and returns the size of the head.
size_t encode_block(const Chunk& chunk, ChunkIds ids, Effort effort, ByteWriter& out);

/// What a block's head says of one column.
struct BlockColumn {
  ColumnId id{};
  uint32_t cells = 0;
  /// Absent for a few cells. The sums are there only in a block of one sensor.
  std::optional<Totals> totals;
  std::string_view in_head;   ///< The encoded column, if it has no frame.
  uint64_t frame_offset = 0;  ///< From the end of the head.
  uint64_t frame_bytes = 0;
};

/// A block's rows, without their cells.
struct BlockKeys {
  std::vector<SensorId> sensors;  ///< One for each run.
  SensorRuns runs;
  Buffer<Time> times;
};

/// A verified head. It points into the bytes that it was given. Throws Fault::Corrupt.
class BlockHead {
 public:
  explicit BlockHead(std::string_view bytes);

  [[nodiscard]] bool has_one_sensor() const { return sensors_ == 1; }
  /// By ascending id.
  [[nodiscard]] std::span<const BlockColumn> columns() const { return columns_; }
  [[nodiscard]] BlockKeys decode_keys() const;
  [[nodiscard]] std::vector<SensorId> decode_sensors() const;

 private:
  size_t rows_;
  size_t sensors_;
  std::string_view keys_;
  std::vector<BlockColumn> columns_;
};

/// Sensors' ids as an integer series. The reader must know how many.
void encode_sensors(std::span<const SensorId> sensors, Effort effort, ByteWriter& out);
std::vector<SensorId> decode_sensors(ByteReader& in, size_t count);

/// `frame` is ignored if the column sits in the head.
Column decode_block_column(const BlockColumn& column, std::string_view frame, const SensorRuns& runs);

}  // namespace weft
