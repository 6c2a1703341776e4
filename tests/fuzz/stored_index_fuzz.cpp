#include "store/local/segment/segment.hpp"
#include "tests/fuzz/store_input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    SegmentCopy copy;
    copy.blocks = 1 + in.fixed<uint8_t>();
    copy.blocks_bytes = in.fixed<uint8_t>();
    for (const BlockEntry& entry : decode_index(with_checksum(in.rest()), copy)) {
      require(entry.offset + entry.size_bytes <= copy.blocks_bytes, "a block lies inside its segment");
    }
  });
}
