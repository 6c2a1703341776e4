#include "store/local/segment/segment.hpp"
#include "tests/fuzz/store_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    const auto files = std::make_shared<SegmentFiles>();
    Segment segment{.files = files};
    SegmentCopy& copy = segment.copies.by_sensor;
    copy.blocks = 1 + in.fixed<uint8_t>();
    copy.blocks_bytes = in.fixed<uint8_t>();
    copy.index_bytes = in.rest().size() + sizeof(uint64_t);
    files->files.by_sensor = std::make_unique<FileInMemory>(std::string(copy.blocks_bytes, '\0') + sealed(in.rest()));
    for (const BlockEntry& entry : read_index(segment, KeyOrder::BySensor)) {
      require(entry.offset + entry.size_bytes <= copy.blocks_bytes, "a block lies inside its segment");
    }
  });
}
