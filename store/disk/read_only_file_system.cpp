#include "store/disk/read_only_file_system.hpp"

#include <utility>

namespace weft {
namespace {

[[noreturn]] void refuse() { fail(Fault::Unavailable, "the folder is open only for reading"); }

class ReadOnlyFile final : public File {
 public:
  explicit ReadOnlyFile(std::unique_ptr<File> file) : file_(std::move(file)) {}

  [[nodiscard]] uint64_t size() const override { return file_->size(); }
  size_t read(uint64_t offset, std::span<char> into) const override { return file_->read(offset, into); }
  void append(std::string_view /*bytes*/) override { refuse(); }
  void overwrite(std::string_view /*bytes*/) override { refuse(); }
  void allocate(uint64_t /*size_bytes*/) override { refuse(); }
  void sync() override {}

 private:
  std::unique_ptr<File> file_;
};

class ReadOnlyFileSystem final : public FileSystem {
 public:
  explicit ReadOnlyFileSystem(std::shared_ptr<FileSystem> files) : files_(std::move(files)) {}

  std::unique_ptr<File> create(const Path& /*path*/) override { refuse(); }
  std::unique_ptr<File> open(const Path& path) override { return std::make_unique<ReadOnlyFile>(files_->open(path)); }
  void rename(const Path& /*from*/, const Path& /*to*/) override { refuse(); }
  void remove(const Path& /*path*/) override {}
  void create_directory(const Path& /*path*/) override { refuse(); }
  bool exists(const Path& path) override { return files_->exists(path); }
  std::vector<std::string> list(const Path& directory) override { return files_->list(directory); }
  void sync_directory(const Path& /*directory*/) override {}
  std::shared_ptr<void> lock(const Path& directory) override { return files_->lock(directory); }
  DiskSpace space(const Path& directory) override { return files_->space(directory); }

 private:
  std::shared_ptr<FileSystem> files_;
};

}  // namespace

std::shared_ptr<FileSystem> read_only_file_system(std::shared_ptr<FileSystem> files) {
  return std::make_shared<ReadOnlyFileSystem>(std::move(files));
}

}  // namespace weft
