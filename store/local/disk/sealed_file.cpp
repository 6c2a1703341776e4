#include "store/local/disk/sealed_file.hpp"

#include "store/local/codec/compression.hpp"
#include "store/model/error.hpp"

namespace weft {

std::string seal_file(FileName name, std::string_view content) {
  ByteWriter out;
  out.raw(name.header());
  out.varint(content.size());
  compress(content, out);
  out.seal(0);
  return std::string(out.view());
}

std::string unseal_file(FileName name, std::string_view bytes) {
  ByteReader in = ByteReader::unseal(bytes);
  expect(name.header().starts_with(in.raw(4)), "another magic");
  if (const auto version = in.fixed<uint32_t>(); version > kFormatVersion) {
    fail(Fault::Invalid, "{} is in format {}, and this Weft reads formats up to {}; upgrade Weft", name.text(), version,
         kFormatVersion);
  }
  std::string content(in.varint_up_to(UINT32_MAX), '\0');
  decompress(in, content);
  return content;
}

std::string read_file(const Folder& folder, FileName name) {
  const auto file = folder.open(name);
  std::string bytes(file->size(), '\0');
  bytes.resize(file->read(0, bytes));
  return bytes;
}

void write_file(Folder& folder, FileName name, std::string_view bytes) {
  const auto file = folder.create(name);
  folder.append(*file, bytes);
  folder.sync(*file);
}

}  // namespace weft
