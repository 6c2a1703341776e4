#include "store/local/segment/segment_writer.hpp"

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kWriteBytes = 256 * kKiB;
constexpr size_t kFullPairBytes = 8 * kMiB;

}  // namespace

SegmentWriter::SegmentWriter(std::shared_ptr<OpenFiles> files, std::atomic<uint64_t>& next_file, uint64_t segment_bytes,
                             Effort effort)
    : open_(std::move(files)),
      folder_(open_->folder()),
      next_file_(next_file),
      full_pair_bytes_(std::min<uint64_t>(segment_bytes / 2, kFullPairBytes)),
      effort_(effort) {
  start_pair();
}

SegmentWriter::~SegmentWriter() {
  for (const FileName& name : created_) folder_.discard(name);
}

void SegmentWriter::start_pair() {
  files_ = std::make_shared<SegmentFiles>(open_, next_file_++, kFormatVersion);
  copies_ = {};
  has_segments_ = false;
  for (const KeyOrder order : kKeyOrders) copies_[order].unwritten.raw(files_->name(order).header());
}

void SegmentWriter::write_out(KeyOrder order, size_t least_bytes) {
  Copy& copy = copies_[order];
  if (copy.unwritten.size() < least_bytes) return;
  if (!copy.file) copy.file = folder_.create(created_.emplace_back(files_->name(order)));
  folder_.append(*copy.file, copy.unwritten.view());
  copy.written_bytes += copy.unwritten.size();
  copy.unwritten.truncate(0);
}

void SegmentWriter::note_sensor(SensorId sensor) {
  if (sensors_.empty() || sensors_.back() != sensor) sensors_.push_back(sensor);
}

void SegmentWriter::add_block(KeyOrder order, const Chunk& chunk, ChunkIds ids) {
  Copy& copy = copies_[order];
  BlockEntry entry{.offset = copy.size_bytes(),
                   .rows = static_cast<uint32_t>(chunk.size()),
                   .first_sensor = ids.sensors[chunk.sensors.front()],
                   .last_sensor = ids.sensors[chunk.sensors.back()],
                   .times = TimeRange::none()};
  for (size_t row = 0, end = 0; row < chunk.size(); row = end, ++entry.sensors) {
    end = chunk.end_of_sensor(row);
    entry.times.extend({chunk.times[row], chunk.times[end - 1]});
    if (order == KeyOrder::BySensor) note_sensor(ids.sensors[chunk.sensors[row]]);
  }
  for (const Column& column : chunk.columns) {
    entry.cells += column.size();
    entry.text_bytes += column.strings.size();
    columns_.add(ids.columns[column.position]);
  }
  entry.head_bytes = encode_block(chunk, ids, effort_, copy.unwritten);
  entry.size_bytes = copy.size_bytes() - entry.offset;
  copy.index.push_back(entry);
  write_out(order, kWriteBytes);
}

void SegmentWriter::add_block(KeyOrder order, const BlockEntry& entry, std::string_view bytes) {
  Copy& copy = copies_[order];
  copy.index.emplace_back(entry).offset = copy.size_bytes();
  copy.unwritten.raw(bytes);
  if (order == KeyOrder::BySensor) {
    const BlockHead head(bytes.substr(0, entry.head_bytes));
    for (const SensorId sensor : head.decode_sensors()) note_sensor(sensor);
    for (const BlockColumn& column : head.columns()) columns_.add(column.id);
  }
  write_out(order, kWriteBytes);
}

std::optional<Segment> SegmentWriter::end_segment() {
  Twins<uint64_t> cells;
  Segment segment{.columns = std::exchange(columns_, {}), .files = files_};
  std::ranges::sort(sensors_);
  ByteWriter sensor_list;
  encode_sensor_list(std::exchange(sensors_, {}), sensor_list);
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
                             index.size(), sensor_list.size()};
    copy.unwritten.raw(sensor_list.view());
  }
  expect(cells.by_sensor == cells.by_time, "by_sensor and by_time to hold the same cells");
  segment.cells = cells.by_sensor;
  if (segment.cells == 0) return std::nullopt;
  has_segments_ = true;
  if (pair_bytes() >= full_pair_bytes_) {
    finish();
    start_pair();
  }
  return segment;
}

void SegmentWriter::finish() {
  if (!has_segments_) return;
  for (const KeyOrder order : kKeyOrders) write_out(order, 1);
  for (const KeyOrder order : kKeyOrders) folder_.sync(*copies_[order].file);
  files_->set_size_bytes(pair_bytes());
}

}  // namespace weft
