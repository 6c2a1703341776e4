#include "store/local/segment/segment.hpp"

#include <spdlog/spdlog.h>

#include "store/local/codec/integers.hpp"

namespace weft {
namespace {

constexpr std::array kIndexColumns{&BlockEntry::head_bytes,   &BlockEntry::size_bytes, &BlockEntry::sensors,
                                   &BlockEntry::rows,         &BlockEntry::cells,      &BlockEntry::text_bytes,
                                   &BlockEntry::first_sensor, &BlockEntry::last_sensor};
constexpr std::array kTimeColumns{&TimeRange::first, &TimeRange::last};

}  // namespace

void SegmentFiles::read(KeyOrder order, uint64_t offset, std::span<char> into) const {
  expect(files[order] != nullptr, "the file to open");
  try {
    expect(files[order]->read(offset, into) == into.size(), "a longer file");
  } catch (const Error& error) {
    throw Error(Fault::Corrupt, error.what());
  }
}

void SegmentFiles::check_header(KeyOrder order) const {
  std::string header(kFileHeaderBytes, '\0');
  read(order, 0, header);
  expect(header == name(order).header(), "a segment file's header");
}

void SegmentFiles::report_damage(KeyOrder order, uint64_t offset, const Error& error) const {
  if (damaged.exchange(true)) return;
  spdlog::error("{} at byte {}: {}; answering from its twin, and rebuilding it", name(order).text(), offset,
                error.what());
}

void SegmentFiles::fail_beyond_repair(const Error& error) const {
  beyond_repair = true;
  fail(Fault::Corrupt, "{} and {} are both unreadable where they hold these readings ({}); restore a backup",
       name(KeyOrder::BySensor).text(), name(KeyOrder::ByTime).text(), error.what());
}

void encode_index(const BlockIndex& index, ByteWriter& out) {
  const size_t start = out.size();
  Buffer<uint64_t> values(index.size());
  for (const auto member : kIndexColumns) {
    std::ranges::transform(index, values.begin(), member);
    encode_integers(values, Effort::Quick, out);
  }
  for (const auto member : kTimeColumns) {
    std::ranges::transform(index, values.begin(), [&](const BlockEntry& entry) { return entry.times.*member; });
    encode_integers(values, Effort::Quick, out);
  }
  out.seal(start);
}

BlockIndex read_index(const Segment& segment, KeyOrder order) {
  const SegmentCopy& copy = segment.copies[order];
  Buffer<char> bytes(copy.index_bytes);
  segment.files->read(order, copy.offset + copy.blocks_bytes, bytes);
  ByteReader in = ByteReader::unseal({bytes.data(), bytes.size()});
  BlockIndex index(copy.blocks);
  Buffer<uint64_t> values(index.size());
  for (const auto member : kIndexColumns) {
    decode_integers(in, values);
    for (size_t i = 0; i < index.size(); ++i) index[i].*member = values[i];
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

}  // namespace weft
