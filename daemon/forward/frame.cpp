#include "daemon/forward/frame.hpp"

#include <cstdint>

#include "store/disk/compression.hpp"
#include "store/disk/file_name.hpp"
#include "store/model/error.hpp"

namespace weft::forward {
namespace {

constexpr std::string_view kMagic = "WFTF";

}  // namespace

std::string frame_of(std::string_view content) {
  ByteWriter out;
  out.raw(kMagic);
  out.fixed(kFormatVersion);  // Messages hold columns as blocks code them.
  out.varint(content.size());
  compress(content, out);
  out.append_checksum(0);
  return std::string(out.view());
}

std::string content_of_frame(std::string_view frame, size_t most_bytes) {
  ByteReader in = ByteReader::verified(frame);
  expect(in.raw(kMagic.size()) == kMagic, "another magic");
  if (const auto format = in.fixed<uint32_t>(); format > kFormatVersion) {
    fail(Fault::Invalid, "it is in format {}, and this Weft reads formats up to {}; upgrade the receiver", format,
         kFormatVersion);
  }
  const uint64_t size = in.varint();
  if (size > most_bytes) fail(Fault::TooLarge, "the message is too large for the receiver's memory budget");
  std::string content(size, '\0');
  decompress(in, content);
  return content;
}

}  // namespace weft::forward
