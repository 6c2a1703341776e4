#pragma once

#include "store/disk/log_reader.hpp"
#include "store/local/state/log_end.hpp"
#include "store/local/write/flusher.hpp"

namespace weft {

/// The newer intact copy of the manifest; for an empty folder, a new one, which it writes.
/// Throws, having changed nothing, if the folder is of a newer format or neither copy can be read.
Manifest open_manifest(const std::shared_ptr<OpenFiles>& files, Time now);

/// What the logs held beside the rows, which are now in the active memtable or flushed.
struct Replayed {
  std::map<uint64_t, uint64_t> bytes_by_log;
  std::set<uint64_t> damaged_logs;  ///< Those whose damaged bytes could not be set aside.
  ByteWriter catalog_changes;
  bool has_old_catalog = false;     ///< A file of it is in an older format.
  std::vector<std::string> losses;  ///< For `Store::problems`.
};

/// Loads the catalog, replays the logs, mends damaged copies and clears away what a crash left behind.
/// It needs no free disk space: what it cannot write, it leaves for later.
class Recovery {
 public:
  Recovery(Folder& folder, StoreState& state, Catalog& catalog, Flusher& flusher, size_t memtable_bytes, LogEnd log_end)
      : folder_(folder),
        state_(state),
        catalog_(catalog),
        flusher_(flusher),
        memtable_bytes_(memtable_bytes),
        log_end_(std::move(log_end)) {}

  /// Throws Fault::Unavailable if the disk will not read a log, until that has stopped a few starts in a row.
  /// `log_end_file` is null for a folder that is only read.
  Replayed run(LogEndFile* log_end_file) &&;

 private:
  void load_catalog();
  /// Returns the logs to replay.
  std::vector<uint64_t> clear_leftovers();
  void replay_log(uint64_t log, IfUnreadable if_unreadable);
  void set_aside(const File& file, uint64_t log, const LogDamage& damage);
  void report_missing_ends();
  void report_loss(std::string loss);
  void adopt_settings();

  Folder& folder_;
  StoreState& state_;
  Catalog& catalog_;
  Flusher& flusher_;
  size_t memtable_bytes_;
  LogEnd log_end_;
  Replayed replayed_;
  std::map<uint64_t, uint64_t> intact_bytes_by_log_;
};

/// Adds a commit's names and rows, and returns its catalog changes. Throws Fault::Corrupt.
std::string_view replay_commit(std::string_view content, Catalog& catalog, Memtable& memtable);

}  // namespace weft
