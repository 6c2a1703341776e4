#include "store/local/segment/segment.hpp"

#include "store/local/codec/block.hpp"
#include "store/local/codec/integers.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

constexpr std::array kIndexColumns{&BlockEntry::head_bytes, &BlockEntry::size_bytes, &BlockEntry::sensors,
                                   &BlockEntry::rows,       &BlockEntry::cells,      &BlockEntry::text_bytes};
constexpr std::array kSensorColumns{&BlockEntry::first_sensor, &BlockEntry::last_sensor};
constexpr std::array kTimeColumns{&TimeRange::first, &TimeRange::last};

Buffer<char> read_bytes(const Segment& segment, KeyOrder order, uint64_t offset, uint64_t size_bytes) {
  Buffer<char> bytes(size_bytes);
  segment.files->read(order, offset, bytes);
  return bytes;
}

}  // namespace

std::string describe_times(TimeRange times) {
  return fmt::format("from {} to {}", format_time(times.first), format_time(shifted(times.last, 1)));
}

uint64_t Segment::size_bytes(KeyOrder file) const {
  uint64_t bytes = copies[file].size_bytes();
  for (const QuickSummaries& each : quick_summaries) bytes += each.rows->size_bytes(file);
  return bytes;
}

void Segment::fail_unreadable(TimeRange needed, const Error& error, const Error& twin_error) const {
  files->throw_if_taken_back();
  files->note_unreadable(copies.by_sensor.offset);
  const std::string names = files->name(KeyOrder::BySensor).text() + " and " + files->name(KeyOrder::ByTime).text();
  for (const Error* each : {&error, &twin_error}) {
    if (each->fault() == Fault::Corrupt) continue;
    fail(Fault::Unavailable, "{} both failed to give the readings {} ({}); try again, and check the disk", names,
         describe_times(needed), each->what());
  }
  fail(Fault::Corrupt,
       "{} are both damaged where they hold readings {} ({}); restore a backup, or delete those readings", names,
       describe_times(needed), twin_error.what());
}

void encode_index(const BlockIndex& index, ByteWriter& out) {
  const size_t start = out.size();
  Buffer<uint64_t> values(index.size());
  for (const auto member : kIndexColumns) {
    std::ranges::transform(index, values.begin(), member);
    encode_integers(values, Effort::Quick, out);
  }
  for (const auto member : kSensorColumns) {
    std::ranges::transform(index, values.begin(), [&](const BlockEntry& entry) { return number_of(entry.*member); });
    encode_integers(values, Effort::Quick, out);
  }
  for (const auto member : kTimeColumns) {
    std::ranges::transform(index, values.begin(), [&](const BlockEntry& entry) { return entry.times.*member; });
    encode_integers(values, Effort::Quick, out);
  }
  out.append_checksum(start);
}

BlockIndex decode_index(std::string_view bytes, const SegmentCopy& copy) {
  ByteReader in = ByteReader::verified(bytes);
  BlockIndex index(copy.blocks);
  Buffer<uint64_t> values(index.size());
  for (const auto member : kIndexColumns) {
    decode_integers(in, values);
    for (size_t i = 0; i < index.size(); ++i) index[i].*member = values[i];
  }
  for (const auto member : kSensorColumns) {
    decode_integers(in, values);
    for (size_t i = 0; i < index.size(); ++i) index[i].*member = static_cast<SensorId>(values[i]);
  }
  for (const auto member : kTimeColumns) {
    decode_integers(in, values);
    for (size_t i = 0; i < index.size(); ++i) index[i].times.*member = static_cast<Time>(values[i]);
  }
  uint64_t offset = copy.offset;
  for (BlockEntry& entry : index) {
    expect(entry.head_bytes <= entry.size_bytes, "a block to hold its head");
    entry.offset = std::exchange(offset, offset + entry.size_bytes);
  }
  expect(offset == copy.offset + copy.blocks_bytes, "the blocks to fill the segment");
  return index;
}

BlockIndex read_index(const Segment& segment, KeyOrder order) {
  const SegmentCopy& copy = segment.copies[order];
  const Buffer<char> bytes = read_bytes(segment, order, copy.offset + copy.blocks_bytes, copy.index_bytes);
  return decode_index({bytes.data(), bytes.size()}, copy);
}

void encode_sensor_list(std::span<const SensorId> sensors, ByteWriter& out) {
  const size_t start = out.size();
  out.varint(sensors.size());
  encode_sensors(sensors, Effort::Quick, out);
  out.append_checksum(start);
}

std::optional<std::vector<SensorId>> read_sensor_list(const Segment& segment, KeyOrder order) {
  const SegmentCopy& copy = segment.copies[order];
  if (copy.sensors_bytes == 0) return std::nullopt;
  const Buffer<char> bytes =
      read_bytes(segment, order, copy.offset + copy.blocks_bytes + copy.index_bytes, copy.sensors_bytes);
  ByteReader in = ByteReader::verified({bytes.data(), bytes.size()});
  return decode_sensors(in, in.varint_up_to(segment.cells));
}

std::optional<std::vector<SensorId>> read_sensor_list(const Segment& segment) {
  try {
    return read_sensor_list(segment, KeyOrder::BySensor);
  } catch (const Error& error) {
    segment.files->report_failure(KeyOrder::BySensor, segment.copies.by_sensor.offset, error);
    return read_sensor_list(segment, KeyOrder::ByTime);
  }
}

}  // namespace weft
