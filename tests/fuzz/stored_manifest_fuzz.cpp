#include <unistd.h>

#include "store/disk/compression.hpp"
#include "store/local/segment/manifest.hpp"
#include "tests/fuzz/store_input.hpp"

namespace weft {
namespace {

/// One whose directory is gone, so that no segment file opens and nothing is left behind.
Folder& empty_folder() {
  static const auto path = std::filesystem::temp_directory_path() / fmt::format("weft-fuzz-{}", getpid());
  static Folder folder(posix_file_system(), path);
  [[maybe_unused]] static const bool is_removed = std::filesystem::remove(path);
  return folder;
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    ByteWriter file;
    file.raw(FileName{FileKind::Manifest}.header(1 + in.fixed<uint8_t>() % kFormatVersion));
    file.varint(in.rest().size());
    compress(in.rest(), file);
    const auto files = std::make_shared<OpenFiles>(empty_folder());
    const ByteWriter encoded = manifest_file(parse_manifest_file(with_checksum(file.view()), files));
    require(manifest_file(parse_manifest_file(encoded.view(), files)).view() == encoded.view(),
            "a manifest reads back");
  });
}
