#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "store/catalog/column_set.hpp"
#include "store/local/segment/segment_files.hpp"

namespace weft {

/// Where a segment lies in one of its files: its blocks, then their index, then the list of its sensors.
struct SegmentCopy {
  uint64_t offset = 0;
  uint64_t blocks_bytes = 0;
  uint64_t index_bytes = 0;
  uint64_t blocks = 0;
  uint64_t sensors_bytes = 0;  ///< Format 1 has no such list.

  [[nodiscard]] uint64_t size_bytes() const { return blocks_bytes + index_bytes + sensors_bytes; }
};

struct Segment;

/// Quick summaries can be made again from the readings, so they are kept only in this one of a segment's files.
inline constexpr KeyOrder kQuickSummariesFile = KeyOrder::ByTime;

/// Some of a segment's quick summaries of one width.
struct QuickSummaries {
  std::shared_ptr<const Segment> rows;  ///< It has one copy.
  uint32_t fields = 0;                  ///< A bit for each `SummaryField` that any of them has.
};

/// Some of one table's cells in one window of time, held twice. Immutable.
struct Segment {
  uint64_t generation = 0;       ///< Where segments have the same cell, the higher number wins.
  uint64_t deletes_applied = 0;  ///< The last tombstone that its cells have been through.
  Time compacted_at = kMinTime;  ///< By the retention clock; kMinTime for a flush.
  TimeRange times = TimeRange::none();
  uint64_t cells = 0;
  std::optional<ColumnSet> columns;  ///< Those in which it has cells. Format 1 does not say.
  Twins<SegmentCopy> copies;
  std::shared_ptr<const SegmentFiles> files;
  Duration summary_width = 0;  ///< If its rows are summaries and not readings.
  std::vector<QuickSummaries> quick_summaries;
  Duration rise_reach = 0;  ///< None of their rises depends on a reading that is further than this from its own.

  [[nodiscard]] bool holds_summaries() const { return summary_width != 0; }
  /// The order of the blocks in one of its files.
  [[nodiscard]] KeyOrder order_in(KeyOrder file) const { return holds_summaries() ? KeyOrder::BySensor : file; }
  [[nodiscard]] uint64_t size_bytes(KeyOrder file) const;
  [[nodiscard]] uint64_t size_bytes() const { return size_bytes(KeyOrder::BySensor) + size_bytes(KeyOrder::ByTime); }
  [[nodiscard]] bool may_have_any(const ColumnSet& some) const { return !columns || columns->count_shared(some) > 0; }
  /// Whether a reader has failed on both copies.
  [[nodiscard]] bool is_unreadable() const { return files->has_unreadable(copies.by_sensor.offset); }
  /// Notes that, and throws: Fault::Corrupt if both are damaged, and Fault::Unavailable if the error may pass.
  [[noreturn]] void fail_unreadable(TimeRange needed, const Error& error, const Error& twin_error) const;
};

using Segments = std::vector<std::shared_ptr<const Segment>>;

/// For messages: as `from` and `to` would select them.
std::string describe_times(TimeRange times);

/// What the index says of one block.
struct BlockEntry {
  uint64_t offset = 0;  ///< In the file.
  uint32_t head_bytes = 0;
  uint32_t size_bytes = 0;
  uint32_t sensors = 0;
  uint32_t rows = 0;
  uint32_t cells = 0;
  uint32_t text_bytes = 0;
  SensorId first_sensor{};  ///< In name order.
  SensorId last_sensor{};
  TimeRange times;
};

/// In key order.
using BlockIndex = std::vector<BlockEntry>;

void encode_index(const BlockIndex& index, ByteWriter& out);
/// Throws Fault::Corrupt.
BlockIndex decode_index(std::string_view bytes, const SegmentCopy& copy);
BlockIndex read_index(const Segment& segment, KeyOrder order);

/// The sensors that have cells in a segment, ascending.
void encode_sensor_list(std::span<const SensorId> sensors, ByteWriter& out);
/// Nothing for a segment in format 1.
std::optional<std::vector<SensorId>> read_sensor_list(const Segment& segment, KeyOrder order);
/// From either copy.
std::optional<std::vector<SensorId>> read_sensor_list(const Segment& segment);

}  // namespace weft
