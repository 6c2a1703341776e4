#pragma once

#include "store/disk/log_writer.hpp"
#include "store/local/write/contents.hpp"

namespace weft {

/// The newer intact copy of the manifest; for an empty folder, a new one, which it writes.
/// Throws, having changed nothing, if the folder is of a newer format or both copies are damaged.
Manifest open_manifest(Folder& folder, Time now);

/// What the logs held beside the rows, which are now in the active memtable or flushed.
struct Replayed {
  std::vector<std::pair<uint64_t, uint64_t>> logs;  ///< Their numbers and sizes.
  ByteWriter catalog_changes;
};

/// Loads the catalog, replays the logs, mends damaged copies and clears away what a crash left behind.
/// It needs no free disk space: what it cannot write, it leaves for later.
Replayed recover(Contents& contents);

/// Adds a commit's names and rows, and returns its catalog changes. Throws Fault::Corrupt.
std::string_view replay_commit(std::string_view content, Catalog& catalog, Memtable& memtable);

}  // namespace weft
