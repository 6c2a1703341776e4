#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "store/disk/file_system.hpp"

namespace weft {

using Random = std::mt19937_64;

/// What a disk and its page cache hold. Copying it is cheap, and is what `kill -9` leaves.
struct DiskImage {
  struct Bytes {
    std::string cached;
    std::string durable;
    uint64_t allocated = 0;
  };
  /// A name that was made (no `from`), removed (no `to`) or changed, and whose directory is not synced yet.
  struct Naming {
    std::string from;
    std::string to;
    size_t inode;
  };
  using Names = std::map<std::string, size_t>;

  Names names;
  Names durable_names;
  std::vector<Naming> unsynced;
  std::vector<std::shared_ptr<const Bytes>> inodes;  ///< Null for a directory.
  uint64_t total_bytes = uint64_t{1} << 40U;
  uint64_t foreign_bytes = 0;  ///< Taken by other programs.

  /// Each unsynced naming lands or vanishes on its own. Unsynced bytes land, vanish, or tear sector by sector,
  /// which can also spoil synced bytes in the same page.
  [[nodiscard]] DiskImage after_power_cut(Random& random) const;

  [[nodiscard]] const std::string& bytes(const std::string& path) const { return inodes[names.at(path)]->cached; }
  /// These two act as the disk itself would, behind the store's back.
  void replace(const std::string& path, const std::string& bytes);
  void lose(const std::string& path);
  /// Whole pages of all the files.
  [[nodiscard]] uint64_t used_bytes() const;
  /// The bytes of each file that holds data, by path.
  [[nodiscard]] std::map<std::string, std::string> files() const;
};

struct DiskCall {
  enum Kind { Look, Read, Create, Append, Remove, Rename, Sync };

  Kind kind;
  std::string path;
  uint64_t offset = 0;  ///< Of a read.
  /// Tells apart the places in the store's code that sync.
  std::string sync_site;
};

enum class Outcome {
  Done,
  Ignored,  ///< A sync that reports success, and does nothing.
  InputOutputError,
  NoSpace,
};

/// A file system in memory. A failed append leaves some of its bytes, a failed sync any of the file's unsynced ones,
/// and a failed rename either name.
class SimulatedDisk final : public FileSystem {
 public:
  /// Called before each call, and half-way through each append, one at a time.
  using Overseer = std::function<Outcome(const DiskCall&, const DiskImage&)>;

  explicit SimulatedDisk(DiskImage image = {}, uint64_t seed = 0) : image_(std::move(image)), random_(seed) {}

  void oversee(Overseer overseer);
  /// Runs `use` between two calls.
  void between_calls(const std::function<void(DiskImage&)>& use);
  [[nodiscard]] DiskImage image();
  /// Has another program take all that is free, or give it all back.
  void fill();
  void unfill();
  [[nodiscard]] uint64_t free_bytes();
  /// Says what this thread is doing, which becomes part of the sites of its directory syncs.
  static thread_local std::string activity;

  std::unique_ptr<File> create(const Path& path) override;
  std::unique_ptr<File> open(const Path& path) override;
  void rename(const Path& from, const Path& to) override;
  void remove(const Path& path) override;
  void create_directory(const Path& path) override;
  bool exists(const Path& path) override;
  std::vector<std::string> list(const Path& directory) override;
  void sync_directory(const Path& directory) override;
  std::shared_ptr<void> lock(const Path& directory) override;
  DiskSpace space(const Path& directory) override;

 private:
  class OpenFile;

  /// Throws if the call is to fail, after calling `before_failing`. False if it is to be ignored.
  bool admit(const DiskCall& call, const std::function<void()>& before_failing = {});
  [[nodiscard]] size_t inode_of(const Path& path) const;
  [[nodiscard]] uint64_t room() const;
  /// Throws unless a file may grow to `size_bytes`.
  void require_room(const std::string& path, size_t inode, uint64_t size_bytes) const;
  void name(DiskImage::Naming naming);
  DiskImage::Bytes& change(size_t inode);

  std::mutex mutex_;
  DiskImage image_;
  Random random_;
  Overseer overseer_;
  std::map<std::thread::id, std::string> last_named_;
};

}  // namespace weft
