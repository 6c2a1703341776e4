#pragma once

#include <array>
#include <string>
#include <string_view>

#include "store/disk/folder.hpp"

// The manifest and the catalog have no twin, so each of their files is kept twice, whole, compressed and checksummed.

namespace weft {

/// The bytes of a file of `name`'s kind that holds `content`.
std::string seal_file(FileName name, std::string_view content);
/// Throws Fault::Corrupt if the bytes are damaged, and Fault::Invalid if they are intact but of a newer format.
std::string unseal_file(FileName name, std::string_view bytes);

struct Copy {
  FileName name;
  std::string bytes;
  std::string problem;  ///< Empty if it is intact.
};
using Copies = std::array<Copy, 2>;

/// Throws only for a newer format.
Copies read_copies(const Folder& folder, FileKind kind, uint64_t number);
/// The content of an intact copy, `preferred` if it is one. Throws Fault::Corrupt if neither is.
std::string content_of(const Copies& copies, size_t preferred = 0);

/// Syncs the file, but not its name.
void write_file(Folder& folder, FileName name, std::string_view bytes);

}  // namespace weft
