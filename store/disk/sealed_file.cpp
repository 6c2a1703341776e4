#include "store/disk/sealed_file.hpp"

#include "store/disk/compression.hpp"
#include "store/model/error.hpp"

namespace weft {

namespace {

/// What follows the header.
ByteReader verified(FileName name, std::string_view bytes) {
  ByteReader in = ByteReader::unseal(bytes);
  expect(name.header().starts_with(in.raw(4)), "another magic");
  if (const auto version = in.fixed<uint32_t>(); version > kFormatVersion) {
    fail(Fault::Invalid, "{} is in format {}, and this Weft reads formats up to {}; upgrade Weft", name.text(), version,
         kFormatVersion);
  }
  return in;
}

}  // namespace

std::string seal_file(FileName name, std::string_view content) {
  ByteWriter out;
  out.raw(name.header());
  out.varint(content.size());
  compress(content, out);
  out.seal(0);
  return std::string(out.view());
}

std::string unseal_file(FileName name, std::string_view bytes) {
  ByteReader in = verified(name, bytes);
  std::string content(in.varint_up_to(UINT32_MAX), '\0');
  decompress(in, content);
  return content;
}

Copies read_copies(const Folder& folder, FileKind kind, uint64_t number) {
  Copies copies{Copy{{kind, number, 0}}, Copy{{kind, number, 1}}};
  for (Copy& copy : copies) {
    try {
      const auto file = folder.open(copy.name);
      copy.bytes.resize(file->size());
      copy.bytes.resize(file->read(0, copy.bytes));
      verified(copy.name, copy.bytes);
    } catch (const Error& error) {
      if (error.fault() == Fault::Invalid) throw;
      copy.problem = error.what();
    }
  }
  return copies;
}

std::string content_of(const Copies& copies, size_t preferred) {
  const Copy& copy = copies[copies[preferred].problem.empty() ? preferred : 1 - preferred];
  if (!copy.problem.empty()) {
    fail(Fault::Corrupt, "neither {} ({}) nor {} ({}) can be read; restore a backup", copies[0].name.text(),
         copies[0].problem, copies[1].name.text(), copies[1].problem);
  }
  return unseal_file(copy.name, copy.bytes);
}

void write_file(Folder& folder, FileName name, std::string_view bytes) {
  const auto file = folder.create(name);
  folder.append(*file, bytes);
  folder.sync(*file);
}

}  // namespace weft
