#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/error.hpp"

// The one seam through which the store touches its disk. Every failure throws Fault::Unavailable.

namespace weft {

/// The disk, or the user's quota of it, is full.
class NoSpace : public Error {
 public:
  explicit NoSpace(const std::string& message) : Error(Fault::Unavailable, message) {}
};

/// An open file. It stays readable after its name is removed. Reads are thread-safe.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual uint64_t size() const = 0;
  /// Returns how much it read, which is less than asked only at the file's end.
  virtual size_t read(uint64_t offset, std::span<char> into) const = 0;
  virtual void append(std::string_view bytes) = 0;
  /// Writes over the start of the file.
  virtual void overwrite(std::string_view bytes) = 0;
  /// Takes that much of the disk in all, with no bytes worth reading.
  virtual void allocate(uint64_t size_bytes) = 0;
  /// Promises that every append is whole 4 KiB pages, aligned in memory too, which nobody will read soon.
  virtual void promise_whole_pages() {}
  /// Makes the bytes durable, but not the name.
  virtual void sync() = 0;
};

/// As `File::read`, but an error has to come a few times in a row.
size_t read_patiently(const File& file, uint64_t offset, std::span<char> into);

struct DiskSpace {
  uint64_t free_bytes;
  uint64_t total_bytes;
};

/// Thread-safe.
class FileSystem {
 public:
  using Path = std::filesystem::path;

  virtual ~FileSystem() = default;

  /// An empty file, in place of any that had the name.
  virtual std::unique_ptr<File> create(const Path& path) = 0;
  /// For reading and syncing.
  virtual std::unique_ptr<File> open(const Path& path) = 0;
  virtual void rename(const Path& from, const Path& to) = 0;
  virtual void remove(const Path& path) = 0;

  /// Does nothing if it exists. Its parent must.
  virtual void create_directory(const Path& path) = 0;
  [[nodiscard]] virtual bool exists(const Path& path) = 0;
  [[nodiscard]] virtual std::vector<std::string> list(const Path& directory) = 0;
  /// Makes durable which names the directory has.
  virtual void sync_directory(const Path& directory) = 0;
  /// Keeps other processes from locking the directory, while the result lives.
  [[nodiscard]] virtual std::shared_ptr<void> lock(const Path& directory) = 0;
  [[nodiscard]] virtual DiskSpace space(const Path& directory) = 0;
};

/// The machine's own. What it creates is private to the user.
std::shared_ptr<FileSystem> posix_file_system();

}  // namespace weft
