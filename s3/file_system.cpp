#include "s3/file_system.hpp"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <set>

#include "s3/bucket.hpp"
#include "s3/claim.hpp"
#include "store/model/limits.hpp"

namespace weft::s3 {
namespace {

/// Readers take a block at a time, and each request has its delay and its price.
constexpr size_t kPageBytes = 2 * kMiB;
constexpr size_t kMostPages = 6;
/// An upload has 10,000 parts at most, so they double after each thousand.
constexpr size_t kFirstPartBytes = 8 * kMiB;
constexpr size_t kPartsOfOneSize = 1000;

class ObjectFileSystem final : public FileSystem {
 public:
  ObjectFileSystem(const Address& address, Access access, Intent intent)
      : bucket_(address, std::move(access)), intent_(intent) {}

  std::unique_ptr<File> create(const Path& path) override { return std::make_unique<NewFile>(*this, key_of(path)); }

  std::unique_ptr<File> open(const Path& path) override {
    return std::make_unique<StoredFile>(*this, key_of(path), version_of(path));
  }

  void rename(const Path& from, const Path& to) override {
    checked_claim();
    note(key_of(to), bucket_.copy(key_of(from), version_of(from), key_of(to)));
    remove(from);
  }

  void remove(const Path& path) override {
    checked_claim();
    bucket_.remove(key_of(path));
    objects_.erase(key_of(path));
  }

  bool exists(const Path& path) override {
    const std::string key = key_of(path);
    return key.empty() || objects_near(key).contains(key);
  }

  std::vector<std::string> list(const Path& directory) override {
    const std::string start = key_of(directory / "");
    std::vector<std::string> names;
    for (const auto& [key, version] : objects_near(start)) {
      const bool is_inside = key.starts_with(start) && key.find('/', start.size()) == std::string::npos;
      if (is_inside) names.push_back(key.substr(start.size()));
    }
    return names;
  }

  std::shared_ptr<void> lock(const Path& /*directory*/) override {
    if (intent_ == Intent::Read) return nullptr;
    auto claim = std::make_shared<Claim>(bucket_);
    claim_ = claim;
    listed_.clear();
    objects_.clear();
    return claim;
  }

  void create_directory(const Path& /*path*/) override {}
  void sync_directory(const Path& /*directory*/) override {}
  DiskSpace space(const Path& /*directory*/) override { return {UINT64_MAX, UINT64_MAX}; }

 private:
  /// What neither kind of file does.
  class ObjectFile : public File {
   public:
    size_t read(uint64_t /*offset*/, std::span<char> /*into*/) const override { refuse(); }
    void append(std::string_view /*bytes*/) override { refuse(); }
    void overwrite(std::string_view /*bytes*/) override { refuse(); }
    void allocate(uint64_t /*size_bytes*/) override { refuse(); }
    void sync() override {}

   private:
    [[noreturn]] static void refuse() {
      abort_on_bug("an object is written once, and then read", std::source_location::current());
    }
  };

  class StoredFile final : public ObjectFile {
   public:
    StoredFile(ObjectFileSystem& files, std::string key, Object version)
        : files_(files), key_(std::move(key)), version_(std::move(version)) {}

    [[nodiscard]] uint64_t size() const override { return version_.size_bytes; }

    size_t read(uint64_t offset, std::span<char> into) const override {
      size_t done = 0;
      while (done < into.size() && offset + done < size()) {
        const size_t within = (offset + done) % kPageBytes;
        done += files_.page(key_, version_, offset + done - within).copy(&into[done], into.size() - done, within);
      }
      return done;
    }

   private:
    ObjectFileSystem& files_;
    std::string key_;
    Object version_;
  };

  /// Holds one part in memory, and needs no disk. If it is never synced, the claim drops its parts.
  class NewFile final : public ObjectFile {
   public:
    NewFile(ObjectFileSystem& files, std::string key) : files_(files), key_(std::move(key)) {}

    [[nodiscard]] uint64_t size() const override { return size_bytes_; }

    void append(std::string_view bytes) override {
      size_bytes_ += bytes.size();
      while (!bytes.empty()) {
        const size_t part_bytes = kFirstPartBytes << (etags_.size() / kPartsOfOneSize);
        if (part_.size() == part_bytes) {
          send_part();
          continue;
        }
        const std::string_view fitting = bytes.substr(0, part_bytes - part_.size());
        part_.reserve(part_bytes);
        part_ += fitting;
        bytes.remove_prefix(fitting.size());
      }
    }

    void sync() override {
      if (upload_) send_part();
      const auto claim = files_.checked_claim();
      if (!upload_) return files_.note(key_, files_.bucket_.put(key_, part_));
      files_.note(key_, {size_bytes_, files_.bucket_.finish_upload(key_, *upload_, etags_)});
      claim->forget_upload();
    }

   private:
    void send_part() {
      if (!upload_) {
        const auto claim = files_.checked_claim();
        upload_ = files_.bucket_.begin_upload(key_);
        claim->note_upload(key_, *upload_);
      }
      etags_.push_back(files_.bucket_.put_part(key_, *upload_, etags_.size() + 1, part_));
      part_.clear();
    }

    ObjectFileSystem& files_;
    std::string key_;
    uint64_t size_bytes_ = 0;
    std::string part_;
    std::optional<std::string> upload_;
    std::vector<std::string> etags_;
  };

  struct Page {
    std::string key;
    uint64_t offset;
    std::string bytes;
  };

  static std::string key_of(const Path& path) { return path.relative_path(); }

  std::shared_ptr<Claim> checked_claim() {
    auto claim = claim_.lock();
    require(claim != nullptr, "a bucket is locked while it is changed");
    claim->check();
    return claim;
  }

  /// Lists the root's own objects, or all that lie in one of its folders: the rest may be anyone's, and many.
  const std::map<std::string, Object>& objects_near(const std::string& key) {
    const std::string start = key.substr(0, key.find('/') + 1);
    if (!listed_.contains(start)) objects_.merge(bucket_.list(start, !start.empty()));
    listed_.insert(start);
    return objects_;
  }

  Object version_of(const Path& path) {
    if (!exists(path)) fail(Fault::Unavailable, "there is no {}", bucket_.url_of(key_of(path)));
    return objects_.at(key_of(path));
  }

  void note(const std::string& key, Object version) {
    objects_[key] = std::move(version);
    pages_.remove_if([&](const Page& page) { return page.key == key; });
  }

  const std::string& page(const std::string& key, const Object& version, uint64_t offset) {
    const auto found =
        std::ranges::find_if(pages_, [&](const Page& page) { return page.offset == offset && page.key == key; });
    if (found != pages_.end()) {
      pages_.splice(pages_.begin(), pages_, found);
    } else {
      if (pages_.size() == kMostPages) pages_.pop_back();
      const size_t size = std::min<uint64_t>(kPageBytes, version.size_bytes - offset);
      pages_.push_front({key, offset, bucket_.get(key, version, offset, size)});
    }
    return pages_.front().bytes;
  }

  Bucket bucket_;
  Intent intent_;
  std::weak_ptr<Claim> claim_;
  std::set<std::string> listed_;
  std::map<std::string, Object> objects_;
  std::list<Page> pages_;  ///< The last used comes first.
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Location open(std::string_view url, Intent intent) {
  const Address address = Address::parse(url);
  return {.files = std::make_shared<ObjectFileSystem>(address, Access::from(variable, address.bucket), intent),
          .path = "/",
          .label = std::string(url),
          .has_whole_files = true};
}

}  // namespace weft::s3
