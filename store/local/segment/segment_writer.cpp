#include "store/local/segment/segment_writer.hpp"

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kWriteBytes = 256 * kKiB;
constexpr size_t kFullPairBytes = 8 * kMiB;
constexpr size_t kMostWaitingSummaryBytes = kMiB;

BlockEntry append_block(const Chunk& chunk, ChunkIds ids, Effort effort, ByteWriter& out) {
  BlockEntry entry{.rows = static_cast<uint32_t>(chunk.size()),
                   .first_sensor = ids.sensors[chunk.sensors.front()],
                   .last_sensor = ids.sensors[chunk.sensors.back()],
                   .times = TimeRange::none()};
  for (size_t row = 0, end = 0; row < chunk.size(); row = end, ++entry.sensors) {
    end = chunk.end_of_sensor(row);
    entry.times.extend({chunk.times[row], chunk.times[end - 1]});
  }
  for (const Column& column : chunk.columns) {
    entry.cells += column.size();
    entry.text_bytes += column.strings.size();
  }
  const size_t start = out.size();
  entry.head_bytes = encode_block(chunk, ids, effort, out);
  entry.size_bytes = out.size() - start;
  return entry;
}

void summarize_block(const BlockHead& head, std::string_view frames, Summarizer& summarizer) {
  BlockKeys keys = head.decode_keys();
  Chunk chunk{.times = std::move(keys.times)};
  for (uint32_t run = 0; run < keys.sensors.size(); ++run)
    chunk.sensors.insert(chunk.sensors.end(), keys.runs.lengths()[run], run);
  std::vector<ColumnId> columns;
  for (const BlockColumn& column : head.columns()) {
    const std::string_view frame = frames.substr(column.frame_offset, column.frame_bytes);
    chunk.columns.emplace_back(decode_block_column(column, frame, keys.runs)).position = columns.size();
    columns.push_back(column.id);
  }
  summarizer.add(chunk, {keys.sensors, columns});
}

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

void SegmentWriter::summarize_next() {
  summarizer_.emplace([this](Duration width, const Chunk& rows, ChunkIds ids) { add_summaries(width, rows, ids); },
                      std::nullopt);
}

void SegmentWriter::add_summaries(Duration width, const Chunk& rows, ChunkIds ids) {
  WaitingSummaries& waiting = waiting_summaries_[width];
  waiting.index.push_back(append_block(rows, ids, effort_, waiting.blocks));
  for (const ColumnId id : ids.columns) waiting.fields |= 1U << static_cast<unsigned>(field_of(id));
  if (waiting.blocks.size() >= kMostWaitingSummaryBytes) write_summaries(width, std::exchange(waiting, {}));
}

void SegmentWriter::write_summaries(Duration width, WaitingSummaries waiting) {
  if (waiting.index.empty()) return;
  Copy& copy = copies_[kQuickSummariesFile];
  require(copy.index.empty(), "quick summaries come before their file's readings");
  Segment rows{.files = files_, .summary_width = width};
  for (const BlockEntry& entry : waiting.index) {
    rows.times.extend(entry.times);
    rows.cells += entry.cells;
  }
  const size_t blocks_bytes = waiting.blocks.size();
  encode_index(waiting.index, waiting.blocks);
  rows.copies[kQuickSummariesFile] = {copy.size_bytes(), blocks_bytes, waiting.blocks.size() - blocks_bytes,
                                      waiting.index.size()};
  quick_summaries_.push_back({std::make_shared<Segment>(std::move(rows)), waiting.fields});
  copy.unwritten.raw(waiting.blocks.view());
  write_out(kQuickSummariesFile, kWriteBytes);
}

void SegmentWriter::finish_summaries() {
  if (!summarizer_) return;
  summarizer_->finish();
  rise_reach_ = summarizer_->rise_reach();
  summarizer_.reset();
  for (auto& [width, waiting] : std::exchange(waiting_summaries_, {})) write_summaries(width, std::move(waiting));
}

void SegmentWriter::add_block(KeyOrder order, const Chunk& chunk, ChunkIds ids) {
  if (order == KeyOrder::BySensor) {
    for (size_t row = 0; row < chunk.size(); row = chunk.end_of_sensor(row))
      note_sensor(ids.sensors[chunk.sensors[row]]);
    for (const Column& column : chunk.columns) columns_.add(ids.columns[column.position]);
    if (summarizer_) summarizer_->add(chunk, ids);
  } else {
    finish_summaries();
  }
  Copy& copy = copies_[order];
  const uint64_t offset = copy.size_bytes();
  copy.index.emplace_back(append_block(chunk, ids, effort_, copy.unwritten)).offset = offset;
  write_out(order, kWriteBytes);
}

void SegmentWriter::add_block(KeyOrder order, const BlockEntry& entry, std::string_view bytes) {
  if (order == KeyOrder::BySensor) {
    const BlockHead head(bytes.substr(0, entry.head_bytes));
    for (const SensorId sensor : head.decode_sensors()) note_sensor(sensor);
    for (const BlockColumn& column : head.columns()) columns_.add(column.id);
    if (summarizer_) summarize_block(head, bytes.substr(entry.head_bytes), *summarizer_);
  } else {
    finish_summaries();
  }
  Copy& copy = copies_[order];
  copy.index.emplace_back(entry).offset = copy.size_bytes();
  copy.unwritten.raw(bytes);
  write_out(order, kWriteBytes);
}

std::optional<Segment> SegmentWriter::end_segment(Duration summary_width) {
  finish_summaries();
  Twins<uint64_t> cells;
  Segment segment{.files = files_,
                  .summary_width = summary_width,
                  .quick_summaries = std::exchange(quick_summaries_, {}),
                  .rise_reach = std::exchange(rise_reach_, 0)};
  segment.columns.emplace();
  columns_.for_each([&](ColumnId id) { segment.columns->add(segment.holds_summaries() ? column_of_field(id) : id); });
  columns_ = {};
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
