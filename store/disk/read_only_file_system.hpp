#pragma once

#include <memory>

#include "store/disk/file_system.hpp"

namespace weft {

/// Reads through `files`, and refuses to create or rename. Removing and syncing do nothing.
std::shared_ptr<FileSystem> read_only_file_system(std::shared_ptr<FileSystem> files);

}  // namespace weft
