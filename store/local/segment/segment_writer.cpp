#include "store/local/segment/segment_writer.hpp"

#include "store/local/codec/block.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kWriteBytes = 256 * kKiB;

}  // namespace

SegmentWriter::SegmentWriter(Folder& folder, uint64_t number, Effort effort)
    : folder_(folder), effort_(effort), files_(std::make_shared<SegmentFiles>()) {
  files_->number = number;
  for (const KeyOrder order : kKeyOrders) copies_[order].unwritten.raw(files_->name(order).header());
}

SegmentWriter::~SegmentWriter() {
  for (const KeyOrder order : kKeyOrders) {
    if (!kept_ && files_->files[order]) folder_.discard(files_->name(order));
  }
}

void SegmentWriter::write_out(KeyOrder order, size_t least_bytes) {
  Copy& copy = copies_[order];
  if (copy.unwritten.size() < least_bytes) return;
  if (!files_->files[order]) files_->files[order] = folder_.create(files_->name(order));
  folder_.append(*files_->files[order], copy.unwritten.view());
  copy.written_bytes += copy.unwritten.size();
  copy.unwritten.truncate(0);
}

void SegmentWriter::add_block(KeyOrder order, const Chunk& chunk, std::span<const SensorId> sensors) {
  Copy& copy = copies_[order];
  BlockEntry entry{.offset = copy.size_bytes(),
                   .rows = static_cast<uint32_t>(chunk.size()),
                   .first_sensor = sensors[chunk.sensors.front()],
                   .last_sensor = sensors[chunk.sensors.back()],
                   .times = TimeRange::none()};
  for (size_t row = 0, end = 0; row < chunk.size(); row = end, ++entry.sensors) {
    end = chunk.end_of_sensor(row);
    entry.times.extend({chunk.times[row], chunk.times[end - 1]});
  }
  for (const Column& column : chunk.columns) {
    entry.cells += column.size();
    entry.text_bytes += column.strings.size();
  }
  entry.head_bytes = encode_block(chunk, sensors, effort_, copy.unwritten);
  entry.size_bytes = copy.size_bytes() - entry.offset;
  copy.index.push_back(entry);
  write_out(order, kWriteBytes);
}

void SegmentWriter::add_block(KeyOrder order, const BlockEntry& entry, std::string_view bytes) {
  Copy& copy = copies_[order];
  copy.index.emplace_back(entry).offset = copy.size_bytes();
  copy.unwritten.raw(bytes);
  write_out(order, kWriteBytes);
}

std::optional<Segment> SegmentWriter::end_segment() {
  Twins<uint64_t> cells;
  Segment segment{.files = files_};
  for (const KeyOrder order : kKeyOrders) {
    Copy& copy = copies_[order];
    const BlockIndex index = std::exchange(copy.index, {});
    if (index.empty()) continue;
    for (const BlockEntry& entry : index) {
      segment.times.extend(entry.times);
      cells[order] += entry.cells;
    }
    const uint64_t index_offset = copy.size_bytes();
    encode_index(index, copy.unwritten);
    segment.copies[order] = {index[0].offset, index_offset - index[0].offset, copy.size_bytes() - index_offset,
                             index.size()};
  }
  expect(cells.by_sensor == cells.by_time, "by_sensor and by_time to hold the same cells");
  segment.cells = cells.by_sensor;
  if (segment.cells == 0) return std::nullopt;
  has_segments_ = true;
  return segment;
}

void SegmentWriter::finish() {
  if (!has_segments_) return;
  for (const KeyOrder order : kKeyOrders) write_out(order, 1);
  for (const KeyOrder order : kKeyOrders) folder_.sync(*files_->files[order]);
  files_->size_bytes = size_bytes();
}

}  // namespace weft
