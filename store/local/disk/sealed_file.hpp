#pragma once

#include <string>
#include <string_view>

#include "store/local/disk/folder.hpp"

// The manifest and the catalog have no twin, so each of their files is kept twice, whole, compressed and checksummed.

namespace weft {

/// The bytes of a file of `name`'s kind that holds `content`.
std::string seal_file(FileName name, std::string_view content);
/// Throws Fault::Corrupt if the bytes are damaged, and Fault::Invalid if they are intact but of a newer format.
std::string unseal_file(FileName name, std::string_view bytes);

std::string read_file(const Folder& folder, FileName name);
/// Syncs the file, but not its name.
void write_file(Folder& folder, FileName name, std::string_view bytes);

}  // namespace weft
