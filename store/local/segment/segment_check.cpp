#include "store/local/segment/segment_check.hpp"

#include "store/local/codec/block.hpp"

namespace weft {
namespace {

/// Stands for a set of cells, whatever their order.
struct Digest {
  uint64_t cells = 0;
  uint64_t sum = 0;

  bool operator==(const Digest&) const = default;
};

/// Reads a frame at a time, since a block may hold one huge row.
void add_block(const SegmentFiles& files, KeyOrder order, const BlockEntry& entry, Digest* digest) {
  uint64_t offset = entry.offset;
  const auto read = [&](Buffer<char>& bytes, size_t size) {
    expect(size <= entry.offset + entry.size_bytes - offset, "a frame inside its block");
    bytes.resize(size);
    if (size > 0) files.read(order, std::exchange(offset, offset + size), bytes);
    return std::string_view(bytes.data(), size);
  };
  Buffer<char> head_bytes;
  const BlockHead head(read(head_bytes, entry.head_bytes));
  const std::optional<BlockKeys> keys = digest != nullptr ? std::optional(head.decode_keys()) : std::nullopt;
  std::vector<uint64_t> sensors;
  for (size_t run = 0; keys && run < keys->sensors.size(); ++run) {
    sensors.insert(sensors.end(), keys->runs.lengths()[run], number_of(keys->sensors[run]));
  }
  Buffer<char> frame_bytes;
  for (const BlockColumn& stored : head.columns()) {
    const std::string_view frame = read(frame_bytes, stored.frame_bytes);
    if (!keys) {
      if (!frame.empty()) ByteReader::verified(frame);
      continue;
    }
    const Column column = decode_block_column(stored, frame, keys->runs);
    for (size_t cell = 0; cell < column.size(); ++cell) {
      const Value value = column.value(cell);
      const uint32_t row = column.rows[cell];
      const std::array<uint64_t, 5> words{sensors[row], static_cast<uint64_t>(keys->times[row]), number_of(stored.id),
                                          static_cast<uint64_t>(value.type),
                                          value.type == ValueType::String ? checksum(value.text) : value.bits};
      digest->sum += checksum({reinterpret_cast<const char*>(words.data()), sizeof words});
    }
    digest->cells += column.size();
  }
}

CheckedPart read_through(const Segment& segment, KeyOrder order, Digest* digest) {
  const SegmentCopy& copy = segment.copies[order];
  CheckedPart part{segment.files->name(order).text(), segment.size_bytes(order)};
  uint64_t offset = 0;
  try {
    segment.files->check_header(order);
    offset = copy.offset + copy.blocks_bytes;
    read_sensor_list(segment, order);
    for (const BlockEntry& entry : read_index(segment, order)) {
      offset = entry.offset;
      add_block(*segment.files, order, entry, digest);
    }
    for (const auto& [rows, fields] : segment.quick_summaries) {
      if (order != kQuickSummariesFile) break;
      offset = rows->copies[order].offset;
      for (const BlockEntry& entry : read_index(*rows, order)) add_block(*segment.files, order, entry, nullptr);
    }
  } catch (const Error& error) {
    segment.files->throw_if_taken_back();
    segment.files->report_failure(order, offset, error);
    part.problem = fmt::format("at byte {}: {}", offset, error.what());
  }
  return part;
}

}  // namespace

CheckedPart check_copy(const Segment& segment, KeyOrder order) { return read_through(segment, order, nullptr); }

CheckedPart check_twins(const Segment& segment) {
  Twins<Digest> digests;
  CheckedPart part = read_through(segment, KeyOrder::BySensor, &digests.by_sensor);
  CheckedPart twin = read_through(segment, KeyOrder::ByTime, &digests.by_time);
  if (part.problem.empty() && !twin.problem.empty()) std::swap(part, twin);
  if (!twin.problem.empty()) {
    part.problem += fmt::format("; and its twin {} {}", twin.file, twin.problem);
  } else if (!part.problem.empty()) {
    part.problem += "; its twin is intact";
  } else if (digests.by_sensor != digests.by_time || digests.by_sensor.cells != segment.cells) {
    part.problem = fmt::format("its {} cells are not the same as the {} of its twin {}; the manifest counts {}",
                               digests.by_sensor.cells, digests.by_time.cells, twin.file, segment.cells);
  }
  part.bytes = segment.size_bytes();
  part.cells = segment.cells;
  return part;
}

}  // namespace weft
