#include <unistd.h>

#include "store/local/segment/manifest.hpp"
#include "tests/fuzz/store_input.hpp"

namespace weft {
namespace {

/// One whose directory is gone, so that no segment file opens and nothing is left behind.
const Folder& empty_folder() {
  static const auto path = std::filesystem::temp_directory_path() / fmt::format("weft-fuzz-{}", getpid());
  static const Folder folder(posix_file_system(), path);
  [[maybe_unused]] static const bool is_removed = std::filesystem::remove(path);
  return folder;
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    const std::string encoded = encode_manifest(decode_manifest(in.rest(), empty_folder()));
    require(encode_manifest(decode_manifest(encoded, empty_folder())) == encoded, "a manifest reads back");
  });
}
