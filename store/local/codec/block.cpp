#include "store/local/codec/block.hpp"

#include <algorithm>

namespace weft {
namespace {

constexpr size_t kMaxRows = size_t{1} << 22U;
constexpr size_t kWorthTotalsCells = 64;
constexpr size_t kWorthFrameBytes = 128;

std::span<const uint64_t> as_bits(const Buffer<Time>& times) {
  return {reinterpret_cast<const uint64_t*>(times.data()), times.size()};
}

Totals totals_of(const Column& column) {
  Totals totals;
  if (const ValueType uniform = column.uniform_type(); uniform != ValueType::Null) {
    totals.add(uniform, column.bits);
  } else {
    for (const ValueType type : kStoredTypes) totals.add(type, cells_of_type(column, type).bits);
  }
  return totals;
}

/// A float's zeros are at its low end, so its bytes are reversed to make a short varint.
uint64_t short_form(ValueType type, uint64_t bits) { return type == ValueType::Float ? __builtin_bswap64(bits) : bits; }

void write_totals(const Totals& totals, bool with_sums, ByteWriter& out) {
  out.varint(totals.count - totals.numbers);
  if (totals.numbers == 0) return;
  for (const Value& bound : {totals.min, totals.max}) {
    out.fixed(bound.type);
    out.varint(short_form(bound.type, bound.bits));
  }
  if (!with_sums) return;
  out.varint(totals.numbers - totals.floats);
  out.signed_varint(static_cast<int64_t>(totals.integer_sum >> 64));
  out.varint(static_cast<uint64_t>(totals.integer_sum));
  for (const double part : {totals.float_sum, totals.float_error}) {
    out.varint(short_form(ValueType::Float, std::bit_cast<uint64_t>(part)));
  }
}

Totals read_totals(ByteReader& in, size_t cells, bool with_sums) {
  Totals totals{.count = cells, .numbers = cells - in.varint_up_to(cells)};
  if (totals.numbers == 0) return totals;
  for (Value* bound : {&totals.min, &totals.max}) {
    bound->type = static_cast<ValueType>(in.varint_up_to(static_cast<uint64_t>(ValueType::Uint)));
    bound->bits = short_form(bound->type, in.varint());
  }
  if (!with_sums) return totals;
  totals.floats = totals.numbers - in.varint_up_to(totals.numbers);
  totals.integer_sum = Int128{in.signed_varint()} << 64;
  totals.integer_sum |= in.varint();
  for (double* part : {&totals.float_sum, &totals.float_error}) {
    *part = std::bit_cast<double>(short_form(ValueType::Float, in.varint()));
  }
  return totals;
}

}  // namespace

void encode_sensors(std::span<const SensorId> sensors, Effort effort, ByteWriter& out) {
  Buffer<uint64_t> numbers(sensors.size());
  std::ranges::transform(sensors, numbers.begin(), number_of<SensorId>);
  encode_integers(numbers, effort, out);
}

std::vector<SensorId> decode_sensors(ByteReader& in, size_t count) {
  Buffer<uint64_t> numbers(count);
  decode_integers(in, numbers);
  std::vector<SensorId> sensors(count);
  std::ranges::transform(numbers, sensors.begin(), [](uint64_t number) { return static_cast<SensorId>(number); });
  return sensors;
}

size_t encode_block(const Chunk& chunk, ChunkIds ids, Effort effort, ByteWriter& out) {
  std::vector<SensorId> sensors;
  Buffer<uint64_t> lengths;
  for (size_t row = 0; row < chunk.size(); row += lengths.back()) {
    sensors.push_back(ids.sensors[chunk.sensors[row]]);
    lengths.push_back(chunk.end_of_sensor(row) - row);
  }
  const SensorRuns runs({lengths.begin(), lengths.end()});
  ByteWriter scratch;
  encode_sensors(sensors, effort, scratch);
  encode_integers(lengths, effort, scratch);
  encode_times(as_bits(chunk.times), runs.lengths(), effort, scratch);

  const size_t start = out.size();
  out.varint(chunk.size());
  out.varint(sensors.size());
  out.text(scratch.view());
  out.varint(chunk.columns.size());
  ByteWriter& frames = scratch;
  frames.truncate(0);
  uint32_t next_id = 0;
  for (const Column& column : chunk.columns) {
    const uint32_t id = number_of(ids.columns[column.position]);
    out.varint(id - std::exchange(next_id, id + 1));
    out.varint(column.size());
    if (column.size() >= kWorthTotalsCells) write_totals(totals_of(column), sensors.size() == 1, out);
    const size_t frame_start = frames.size();
    encode_column(column, runs, effort, frames);
    const size_t encoded_bytes = frames.size() - frame_start;
    out.varint(encoded_bytes);
    if (encoded_bytes < kWorthFrameBytes) {
      out.raw(frames.view().substr(frame_start));
      frames.truncate(frame_start);
    } else {
      frames.append_checksum(frame_start);
    }
  }
  out.append_checksum(start);
  const size_t head_bytes = out.size() - start;
  out.raw(frames.view());
  return head_bytes;
}

BlockHead::BlockHead(std::string_view bytes) {
  ByteReader in = ByteReader::verified(bytes);
  rows_ = in.varint_up_to(kMaxRows);
  sensors_ = in.varint_up_to(rows_);
  keys_ = in.text();
  columns_.resize(in.count());
  uint64_t next_id = 0;
  uint64_t frame_offset = 0;
  for (BlockColumn& column : columns_) {
    column.id = static_cast<ColumnId>(next_id + in.varint_up_to(INT32_MAX));
    next_id = number_of(column.id) + 1;
    column.cells = in.varint_up_to(rows_);
    expect(column.cells > 0, "a column to have a cell");
    if (column.cells >= kWorthTotalsCells) column.totals = read_totals(in, column.cells, has_one_sensor());
    const size_t encoded_bytes = in.varint_up_to(INT32_MAX);
    if (encoded_bytes < kWorthFrameBytes) {
      column.in_head = in.raw(encoded_bytes);
    } else {
      column.frame_offset = frame_offset;
      column.frame_bytes = encoded_bytes + sizeof(uint64_t);
      frame_offset += column.frame_bytes;
    }
  }
}

std::vector<SensorId> BlockHead::decode_sensors() const {
  ByteReader in(keys_);
  return weft::decode_sensors(in, sensors_);
}

BlockKeys BlockHead::decode_keys() const {
  ByteReader in(keys_);
  std::vector<SensorId> sensors = weft::decode_sensors(in, sensors_);
  Buffer<uint64_t> lengths(sensors_);
  decode_integers(in, lengths);
  size_t rows = 0;
  for (const uint64_t length : lengths) {
    expect(length - 1 < rows_ - rows, "sensors' rows to lie inside the block");
    rows += length;
  }
  expect(rows == rows_, "every row to have a sensor");
  BlockKeys keys{std::move(sensors), SensorRuns({lengths.begin(), lengths.end()}), Buffer<Time>(rows_)};
  decode_integers(in, keys.runs.lengths(), {reinterpret_cast<uint64_t*>(keys.times.data()), rows_});
  return keys;
}

Column decode_block_column(const BlockColumn& column, std::string_view frame, const SensorRuns& runs) {
  ByteReader in = column.frame_bytes == 0 ? ByteReader(column.in_head) : ByteReader::verified(frame);
  return decode_column(in, column.cells, runs);
}

}  // namespace weft
