#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/disk/file_system.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using Path = FileSystem::Path;

void check(const std::error_code& error, std::string_view action, const Path& path) {
  if (!error) return;
  const std::string message = fmt::format("cannot {} {}: {}", action, path.string(), error.message());
  if (error.value() == ENOSPC || error.value() == EDQUOT) throw NoSpace(message);
  throw Error(Fault::Unavailable, message);
}

/// Makes a system call, again if a signal interrupts it, and throws if it fails.
template <typename Call>
auto attempt(std::string_view action, const Path& path, Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) check({errno, std::generic_category()}, action, path);
  }
}

class PosixFile final : public File {
 public:
  PosixFile(Path path, int flags)
      : path_(std::move(path)),
        descriptor_(attempt("open", path_, [&] { return ::open(path_.c_str(), flags | O_CLOEXEC, 0600); })) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { ::close(descriptor_); }

  [[nodiscard]] uint64_t size() const override {
    struct stat status{};
    attempt("measure", path_, [&] { return ::fstat(descriptor_, &status); });
    return status.st_size;
  }

  size_t read(uint64_t offset, std::span<char> into) const override {
    size_t done = 0;
    while (done < into.size()) {
      const size_t got =
          attempt("read", path_, [&] { return ::pread(descriptor_, &into[done], into.size() - done, offset + done); });
      if (got == 0) break;
      done += got;
    }
    return done;
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      bytes.remove_prefix(attempt("write", path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
    }
  }

  void overwrite(std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size();) {
      done += attempt("write", path_, [&] { return ::pwrite(descriptor_, &bytes[done], bytes.size() - done, done); });
    }
  }

  void allocate(uint64_t size_bytes) override {
    check({::posix_fallocate(descriptor_, 0, size_bytes), std::generic_category()}, "allocate", path_);
  }

  /// Going past the page cache saves a tenth of ingest's CPU. A file system that cannot do it stays as it is.
  void promise_whole_pages() override { ::fcntl(descriptor_, F_SETFL, O_DIRECT); }

  void sync() override {
    try {
      attempt("sync", path_, [&] { return ::fdatasync(descriptor_); });
    } catch (const Error&) {
      // Linux keeps the pages that it failed to write, as if written. The next start has to read what the disk has.
      ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
      throw;
    }
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  Path path_;
  int descriptor_;
};

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> create(const Path& path) override {
    return std::make_unique<PosixFile>(path, O_RDWR | O_CREAT | O_TRUNC);
  }

  std::unique_ptr<File> open(const Path& path) override { return std::make_unique<PosixFile>(path, O_RDONLY); }

  void rename(const Path& from, const Path& to) override {
    attempt("rename", from, [&] { return ::rename(from.c_str(), to.c_str()); });
  }

  void remove(const Path& path) override {
    attempt("remove", path, [&] { return ::unlink(path.c_str()); });
  }

  void create_directory(const Path& path) override {
    attempt("create", path, [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST ? 0 : -1; });
  }

  bool exists(const Path& path) override {
    std::error_code error;
    const bool found = std::filesystem::exists(path, error);
    check(error, "look for", path);
    return found;
  }

  std::vector<std::string> list(const Path& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    check(error, "list", directory);
    return names;
  }

  void sync_directory(const Path& directory) override {
    // A locked directory is already open, so running out of descriptors cannot pass for a failed sync.
    std::shared_ptr<PosixFile> opened;
    {
      const std::lock_guard guard(mutex_);
      if (const auto found = locked_.find(directory); found != locked_.end()) opened = found->second.lock();
    }
    if (!opened && ::access(directory.c_str(), R_OK | W_OK) != 0) return;  // Nothing in it is this user's making.
    if (!opened) opened = std::make_shared<PosixFile>(directory, O_RDONLY | O_DIRECTORY);
    attempt("sync", directory, [&] { return ::fsync(opened->descriptor()); });
  }

  std::shared_ptr<void> lock(const Path& directory) override {
    auto opened = std::make_shared<PosixFile>(directory, O_RDONLY | O_DIRECTORY);
    if (::flock(opened->descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) check({errno, std::generic_category()}, "lock", directory);
      fail(Fault::Unavailable, "{} is in use by another process; stop it, or choose another folder",
           directory.string());
    }
    const std::lock_guard guard(mutex_);
    locked_[directory] = opened;
    return opened;
  }

  DiskSpace space(const Path& directory) override {
    std::error_code error;
    const auto space = std::filesystem::space(directory, error);
    check(error, "measure", directory);
    return {space.available, space.capacity};
  }

 private:
  std::mutex mutex_;
  std::map<Path, std::weak_ptr<PosixFile>> locked_;
};

}  // namespace

std::shared_ptr<FileSystem> posix_file_system() { return std::make_shared<PosixFileSystem>(); }

}  // namespace weft
