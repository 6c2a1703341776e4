#include "store/disk/file_system.hpp"

namespace weft {

size_t read_patiently(const File& file, uint64_t offset, std::span<char> into) {
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      return file.read(offset, into);
    } catch (const Error&) {
      if (attempt == kAttempts) throw;
    }
  }
}

}  // namespace weft
