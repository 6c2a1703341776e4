#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "store/catalog/table_catalog.hpp"
#include "store/disk/bytes.hpp"
#include "store/disk/file_name.hpp"
#include "store/disk/file_system.hpp"

namespace weft {

inline constexpr std::array kKeyOrders{KeyOrder::BySensor, KeyOrder::ByTime};

constexpr KeyOrder twin_of(KeyOrder order) {
  return order == KeyOrder::BySensor ? KeyOrder::ByTime : KeyOrder::BySensor;
}

/// Something that each of the two stored tables has one of.
template <typename T>
struct Twins {
  T by_sensor{};
  T by_time{};

  T& operator[](KeyOrder order) { return order == KeyOrder::BySensor ? by_sensor : by_time; }
  const T& operator[](KeyOrder order) const { return order == KeyOrder::BySensor ? by_sensor : by_time; }
};

/// The two files that one flush or compaction wrote. They hold any number of segments, so that a flush of many
/// tables or windows still costs two syncs. They stay open, and so readable, for as long as any snapshot needs them.
struct SegmentFiles {
  uint64_t number = 0;
  uint64_t size_bytes = 0;             ///< Of the two together.
  Twins<std::unique_ptr<File>> files;  ///< Null if it could not be opened.
  /// A reader had to turn to the twin. Compaction then writes both anew.
  mutable std::atomic<bool> damaged = false;
  /// Some cells are damaged in both, so compaction has to leave these files alone.
  mutable std::atomic<bool> beyond_repair = false;

  [[nodiscard]] FileName name(KeyOrder order) const {
    return {FileKind::Segments, number, static_cast<uint64_t>(order)};
  }
  /// Throws Fault::Corrupt if the bytes cannot be had.
  void read(KeyOrder order, uint64_t offset, std::span<char> into) const;
  /// Throws Fault::Corrupt.
  void check_header(KeyOrder order) const;

  /// Logs the damage, and has compaction mend it.
  void report_damage(KeyOrder order, uint64_t offset, const Error& error) const;
  /// Throws Fault::Corrupt, for damage that the twins share.
  [[noreturn]] void fail_beyond_repair(const Error& error) const;
};

/// Where a segment lies in one of its files: its blocks, and then their index.
struct SegmentCopy {
  uint64_t offset = 0;
  uint64_t blocks_bytes = 0;
  uint64_t index_bytes = 0;
  uint64_t blocks = 0;

  [[nodiscard]] uint64_t size_bytes() const { return blocks_bytes + index_bytes; }
};

/// Some of one table's cells in one window of time, held twice. Immutable.
struct Segment {
  uint64_t generation = 0;       ///< Where segments have the same cell, the higher number wins.
  uint64_t deletes_applied = 0;  ///< The last tombstone that its cells have been through.
  Time compacted_at = kMinTime;  ///< By the retention clock; kMinTime for a flush.
  TimeRange times = TimeRange::none();
  uint64_t cells = 0;
  Twins<SegmentCopy> copies;
  std::shared_ptr<const SegmentFiles> files;

  [[nodiscard]] uint64_t size_bytes() const { return copies.by_sensor.size_bytes() + copies.by_time.size_bytes(); }
};

using Segments = std::vector<std::shared_ptr<const Segment>>;

/// What the index says of one block.
struct BlockEntry {
  uint64_t offset = 0;  ///< In the file.
  uint32_t head_bytes = 0;
  uint32_t size_bytes = 0;
  uint32_t sensors = 0;
  uint32_t rows = 0;
  uint32_t cells = 0;
  uint32_t text_bytes = 0;
  SensorId first_sensor = 0;  ///< In name order.
  SensorId last_sensor = 0;
  TimeRange times;
};

/// In key order.
using BlockIndex = std::vector<BlockEntry>;

void encode_index(const BlockIndex& index, ByteWriter& out);
/// Throws Fault::Corrupt.
BlockIndex read_index(const Segment& segment, KeyOrder order);

}  // namespace weft
