#pragma once

#include "store/disk/location.hpp"
#include "store/local/segment/manifest.hpp"
#include "store/pinned_files.hpp"

namespace weft {

struct CopyReport {
  uint64_t copied_files = 0;
  uint64_t copied_bytes = 0;
  uint64_t kept_files = 0;
  std::vector<CheckedPart> damaged;  ///< Among those copied.
};

/// Takes in what `PinnedFiles::back_up` gives, and makes a data folder of it. Until `finish` replaces the manifest,
/// the folder stays the backup that it was, whatever interrupts it. It replaces or removes only what a backup wrote.
class BackupFolder {
 public:
  /// Creates the folder if need be, and reads through what it holds.
  explicit BackupFolder(Location location);

  /// The files that it has intact, which need not be sent.
  [[nodiscard]] const std::set<std::string>& held() const { return held_; }
  /// Takes the stream in pieces of any size. Throws Fault::Invalid if it is of another store, or an older one,
  /// or if another's file is in the way.
  void receive(std::string_view bytes);
  /// Checks the new files and switches to them, unless that would trade a good backup for one that has lost readings.
  /// A store that starts from them will skip `unused_numbers` file numbers.
  CopyReport finish(uint64_t unused_numbers = 0);

 private:
  void begin_file();
  void end_file();
  /// A file takes its name only when it is whole and durable.
  std::unique_ptr<File> create_draft(FileName name);
  void publish_draft(File& file, FileName name);

  /// Holds the incoming manifest to the folder, and notes what is about to be written.
  void accept_manifest();

  Location location_;
  Folder folder_;
  std::optional<Manifest> earlier_;
  std::set<FileName> written_;  ///< By earlier backups, or about to be by this one.
  std::set<std::string> held_;
  std::set<FileName> received_;
  std::string manifest_bytes_;
  std::optional<Manifest> manifest_;
  CopyReport report_;

  std::string line_;
  std::optional<FileName> name_;  ///< Of the file that is coming in.
  std::unique_ptr<File> file_;
  uint64_t left_bytes_ = 0;
};

/// Copies a backup into a data folder that is empty, or does not exist yet.
CopyReport restore_backup(const Location& backup, const Location& data);

}  // namespace weft
