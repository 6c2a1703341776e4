#include "store/local/codec/column_codec.hpp"

#include <algorithm>
#include <numeric>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/disk/compression.hpp"
#include "store/local/codec/floats.hpp"
#include "store/model/vectorized.hpp"

namespace weft {
namespace {

/// Fills `rest` with the rows that `some` lacks. Together they are all the rows from 0.
WEFT_VECTORIZED void complement(std::span<const uint32_t> some, std::span<uint32_t> rest) {
  uint32_t* to = rest.data();
  uint32_t next = 0;
  for (const uint32_t row : some) {
    for (const uint32_t* const end = to + (row - next); to != end;) *to++ = next++;
    ++next;
  }
  std::iota(to, rest.data() + rest.size(), next);
}

/// The same where few are lacking: skips the stretches that have no gap.
void find_gaps(std::span<const uint32_t> some, std::span<uint32_t> rest) {
  constexpr size_t kStretch = 16;
  uint32_t* to = rest.data();
  uint32_t next = 0;
  for (size_t i = 0; i < some.size();) {
    if (i + kStretch <= some.size() && some[i + kStretch - 1] == next + kStretch - 1) {
      i += kStretch;
      next += kStretch;
      continue;
    }
    for (; i < some.size() && some[i] == next; ++i) ++next;
    while (i < some.size() && next < some[i]) *to++ = next++;
  }
  std::iota(to, rest.data() + rest.size(), next);
}

/// Lists the rows that have a cell or those that have none, whichever are fewer.
void encode_presence(std::span<const uint32_t> present, size_t rows, Effort effort, ByteWriter& out) {
  if (present.size() <= rows / 2) return pack_places(present, effort, out);
  Buffer<uint32_t> absent(rows - present.size());
  if (!absent.empty()) find_gaps(present, absent);
  pack_places(absent, effort, out);
}

void decode_presence(ByteReader& in, size_t rows, std::span<uint32_t> present) {
  if (present.size() <= rows / 2) return unpack_places(in, present, rows);
  Buffer<uint32_t> absent(rows - present.size());
  unpack_places(in, absent, rows);
  complement(absent, present);
}

void encode_strings(std::span<const uint64_t> bits, std::string_view heap, Runs runs, Effort effort, ByteWriter& out) {
  boost::unordered_flat_map<std::string_view, uint32_t, TextHash> places;
  places.reserve(bits.size());
  std::string entries;
  entries.reserve(heap.size());
  Buffer<uint64_t> lengths;
  Buffer<uint64_t> chosen(bits.size());
  for (size_t i = 0; i < bits.size(); ++i) {
    const std::string_view text = stored_text(heap, bits[i]);
    const auto [entry, is_new] = places.try_emplace(text, lengths.size());
    if (is_new) {
      entries += text;
      lengths.push_back(text.size());
    }
    chosen[i] = entry->second;
  }
  out.varint(lengths.size());
  encode_integers(lengths, effort, out);
  compress(entries, out);
  encode_integers(chosen, runs, effort, out);
}

void decode_strings(ByteReader& in, Runs runs, std::span<uint64_t> bits, std::string& heap, uint64_t most_bytes) {
  Buffer<uint64_t> entries(in.varint_up_to(bits.size()));
  decode_integers(in, entries);
  uint64_t offset = 0;
  for (uint64_t& entry : entries) {
    expect(entry <= most_bytes - offset, "less text in a block");
    entry |= std::exchange(offset, offset + entry) << 32U;
  }
  heap.resize(offset);
  decompress(in, heap);
  decode_integers(in, runs, bits);
  for (uint64_t& value : bits) {
    expect(value < entries.size(), "a place in the dictionary");
    value = entries[value];
  }
}

void encode_values(ValueType type, const Column& cells, std::string_view heap, const SensorRuns& all_runs,
                   Effort effort, ByteWriter& out) {
  const Buffer<uint32_t> runs = all_runs.among(cells.rows);
  if (type == ValueType::Float) return encode_floats(cells.bits, runs, effort, out);
  if (type == ValueType::String) return encode_strings(cells.bits, heap, runs, effort, out);
  encode_integers(cells.bits, runs, effort, out);
}

void decode_values(ByteReader& in, ValueType type, const SensorRuns& all_runs, Column& cells, std::string& heap,
                   uint64_t most_text_bytes) {
  const Buffer<uint32_t> runs = all_runs.among(cells.rows);
  if (type == ValueType::Float) return decode_floats(in, runs, cells.bits);
  if (type == ValueType::String) return decode_strings(in, runs, cells.bits, heap, most_text_bytes);
  decode_integers(in, runs, cells.bits);
}

}  // namespace

SensorRuns::SensorRuns(Buffer<uint32_t> lengths) : lengths_(std::move(lengths)), ends_(lengths_.size()) {
  std::partial_sum(lengths_.begin(), lengths_.end(), ends_.begin());
}

Buffer<uint32_t> SensorRuns::among(std::span<const uint32_t> some) const {
  if (some.size() == rows()) return lengths_;
  Buffer<uint32_t> lengths;
  lengths.reserve(std::min(some.size(), lengths_.size()));
  size_t run = 0;
  for (size_t cell = 0; cell < some.size(); cell += lengths.back()) {
    run = end_of_rows(ends_, run, some[cell] + 1);
    lengths.push_back(end_of_rows(some, cell, ends_[run++]) - cell);
  }
  return lengths;
}

Column cells_of_type(const Column& column, ValueType type) {
  Column cells;
  for (size_t cell = 0; cell < column.size(); ++cell) {
    if (column.types[cell] != type) continue;
    cells.rows.push_back(column.rows[cell]);
    cells.bits.push_back(column.bits[cell]);
  }
  return cells;
}

void encode_column(const Column& column, const SensorRuns& runs, Effort effort, ByteWriter& out) {
  encode_presence(column.rows, runs.rows(), effort, out);
  const ValueType uniform = column.uniform_type();
  out.fixed(uniform);
  if (uniform != ValueType::Null) return encode_values(uniform, column, column.strings, runs, effort, out);

  Buffer<uint64_t> types(column.size());
  std::ranges::transform(column.types, types.begin(), [](ValueType type) { return static_cast<uint64_t>(type); });
  encode_integers(types, effort, out);
  for (const ValueType type : kStoredTypes) {
    const Column cells = cells_of_type(column, type);
    if (cells.size() > 0) encode_values(type, cells, column.strings, runs, effort, out);
  }
}

Column decode_column(ByteReader& in, size_t cells, const SensorRuns& runs, uint64_t most_text_bytes) {
  constexpr auto kLastType = static_cast<uint64_t>(ValueType::String);
  Column column;
  column.resize(cells);
  decode_presence(in, runs.rows(), column.rows);
  const auto uniform = static_cast<ValueType>(in.varint_up_to(kLastType));
  if (uniform != ValueType::Null) {
    std::memset(column.types.data(), static_cast<int>(uniform), cells);
    decode_values(in, uniform, runs, column, column.strings, most_text_bytes);
    return column;
  }

  decode_integers(in, column.bits);
  for (size_t cell = 0; cell < cells; ++cell) {
    expect(column.bits[cell] - 1 < kLastType, "a known type");
    column.types[cell] = static_cast<ValueType>(column.bits[cell]);
  }
  for (const ValueType type : kStoredTypes) {
    Column some = cells_of_type(column, type);
    if (some.size() == 0) continue;
    decode_values(in, type, runs, some, column.strings, most_text_bytes);
    for (size_t cell = 0, next = 0; cell < cells; ++cell) {
      if (column.types[cell] == type) column.bits[cell] = some.bits[next++];
    }
  }
  return column;
}

}  // namespace weft
