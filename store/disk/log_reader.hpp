#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "store/disk/log_writer.hpp"

namespace weft {

/// Bytes of a log that are no intact commit.
struct LogDamage {
  uint64_t offset;
  uint64_t size_bytes;
  /// Nothing intact follows, so it may be a commit that was never acknowledged. Anything else is corruption.
  bool is_tail;
  bool is_unreadable = false;  ///< The disk gave an error for some of it, so it may yet be intact.
};

/// An I/O error may pass, so a reader gives up on those bytes only when it has waited long enough.
enum class IfUnreadable { Throw, Skip };

/// Takes a commit's content, and where the commit ends.
using ReplayCommit = std::function<void(std::string_view, LogOffset)>;

/// Calls `replay` for each intact commit from `start` on, in order, and returns what lies between and after them.
/// Throws Fault::Invalid for a commit of a newer format.
std::vector<LogDamage> read_log(const File& file, uint64_t store_id, LogOffset start, IfUnreadable if_unreadable,
                                const ReplayCommit& replay);

/// Whether the file is that log of that store, as far as any one commit in it proves.
bool has_commit(const File& file, uint64_t store_id, uint64_t log);

/// Puts a log out of recovery's way without losing a byte of it. Needs no disk space.
void keep_whole_log(Folder& folder, uint64_t log);

}  // namespace weft
