#include "tests/durability/simulated_disk.hpp"

#include <algorithm>
#include <utility>

#include "store/model/error.hpp"

namespace weft {
namespace {

using Path = FileSystem::Path;

constexpr size_t kSectorBytes = 512;
constexpr size_t kPageBytes = 4096;

void take_effect(const DiskImage::Naming& naming, DiskImage::Names& names) {
  names.erase(naming.from);
  if (!naming.to.empty()) names[naming.to] = naming.inode;
}

std::string what_survives(const DiskImage::Bytes& bytes, Random& random) {
  const std::string& cached = bytes.cached;
  const std::string& durable = bytes.durable;
  const uint64_t fate = random() % 4;
  if (fate == 0 || cached == durable) return cached;
  if (fate == 1) return durable;
  const size_t same = std::ranges::mismatch(cached, durable).in1 - cached.begin();
  std::string torn = cached.substr(0, fate == 2 ? cached.size() : same + random() % (cached.size() - same + 1));
  for (size_t sector = same / kPageBytes * kPageBytes; sector < torn.size(); sector += kSectorBytes) {
    const uint64_t harm = random() % 8;
    for (size_t at = sector; harm < 2 && at < std::min(sector + kSectorBytes, torn.size()); ++at) {
      torn[at] = harm == 0 ? static_cast<char>(random()) : at < durable.size() ? durable[at] : '\0';
    }
  }
  return torn;
}

uint64_t whole_pages(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes * kPageBytes; }

uint64_t size_on_disk(const DiskImage::Bytes& bytes) {
  return whole_pages(std::max(bytes.allocated, bytes.cached.size()));
}

/// The store never syncs the others, and can do without them.
bool holds_data(const std::string& path) {
  return !path.ends_with("log.end") && path.find("ballast") == std::string::npos;
}

std::string kind_of(const std::string& path) {
  for (const char* kind : {"catalog", "log", "manifest", "incoming"}) {
    if (path.find(kind) != std::string::npos) return kind;
  }
  return "segments";
}

}  // namespace

DiskImage DiskImage::after_power_cut(Random& random) const {
  Names landed = durable_names;
  for (const Naming& naming : unsynced) {
    if (random() % 2 == 0) take_effect(naming, landed);
  }
  DiskImage after{.total_bytes = total_bytes, .foreign_bytes = foreign_bytes};
  for (const auto& [path, inode] : landed) {
    if (const std::string parent = Path(path).parent_path(); parent != "/" && !after.names.contains(parent)) continue;
    after.names[path] = after.inodes.size();
    after.inodes.push_back(inodes[inode]);
    if (inodes[inode] && inodes[inode]->cached != inodes[inode]->durable) {
      after.replace(path, what_survives(*inodes[inode], random));
    }
  }
  after.durable_names = after.names;
  return after;
}

void DiskImage::replace(const std::string& path, const std::string& bytes) {
  inodes[names.at(path)] = std::make_shared<Bytes>(Bytes{bytes, bytes});
}

void DiskImage::lose(const std::string& path) {
  names.erase(path);
  durable_names.erase(path);
}

uint64_t DiskImage::used_bytes() const {
  uint64_t bytes = 0;
  for (const auto& entry : names) bytes += inodes[entry.second] ? size_on_disk(*inodes[entry.second]) : 0;
  return bytes;
}

std::map<std::string, std::string> DiskImage::files() const {
  std::map<std::string, std::string> all;
  for (const auto& [path, inode] : names) {
    if (inodes[inode] && holds_data(path)) all[path] = inodes[inode]->cached;
  }
  return all;
}

class SimulatedDisk::OpenFile final : public File {
 public:
  OpenFile(SimulatedDisk& disk, std::string path, size_t inode, bool is_new)
      : disk_(disk), path_(std::move(path)), inode_(inode), is_new_(is_new) {}

  [[nodiscard]] uint64_t size() const override {
    const std::lock_guard guard(disk_.mutex_);
    disk_.admit({DiskCall::Look, path_});
    return cached().size();
  }

  size_t read(uint64_t offset, std::span<char> into) const override {
    const std::lock_guard guard(disk_.mutex_);
    disk_.admit({DiskCall::Read, path_, offset});
    return offset > cached().size() ? 0 : cached().copy(into.data(), into.size(), offset);
  }

  void append(std::string_view bytes) override {
    const std::lock_guard guard(disk_.mutex_);
    const size_t cut = disk_.random_() % std::max<size_t>(bytes.size(), 1);
    for (const std::string_view part : {bytes.substr(0, cut), bytes.substr(cut)}) {
      disk_.admit({DiskCall::Append, path_});
      disk_.require_room(path_, inode_, cached().size() + part.size());
      disk_.change(inode_).cached += part;
    }
  }

  void overwrite(std::string_view bytes) override {
    const std::lock_guard guard(disk_.mutex_);
    disk_.admit({DiskCall::Append, path_});
    disk_.require_room(path_, inode_, bytes.size());
    disk_.change(inode_).cached.replace(0, bytes.size(), bytes);
  }

  void allocate(uint64_t size_bytes) override {
    const std::lock_guard guard(disk_.mutex_);
    disk_.admit({DiskCall::Append, path_});
    disk_.require_room(path_, inode_, size_bytes);
    disk_.change(inode_).allocated = size_bytes;
  }

  void sync() override {
    const std::lock_guard guard(disk_.mutex_);
    const auto lose_some = [this] {
      DiskImage::Bytes& bytes = disk_.change(inode_);
      bytes.durable = bytes.cached = what_survives(bytes, disk_.random_);
    };
    if (disk_.admit({DiskCall::Sync, path_, 0, (is_new_ ? "new " : "replayed ") + kind_of(path_)}, lose_some)) {
      DiskImage::Bytes& bytes = disk_.change(inode_);
      bytes.durable = bytes.cached;
    }
  }

 private:
  [[nodiscard]] const std::string& cached() const { return disk_.image_.inodes[inode_]->cached; }

  SimulatedDisk& disk_;
  std::string path_;
  size_t inode_;
  bool is_new_;
};

thread_local std::string SimulatedDisk::activity;

void SimulatedDisk::oversee(Overseer overseer) {
  const std::lock_guard guard(mutex_);
  overseer_ = std::move(overseer);
}

void SimulatedDisk::between_calls(const std::function<void(DiskImage&)>& use) {
  const std::lock_guard guard(mutex_);
  use(image_);
}

DiskImage SimulatedDisk::image() {
  const std::lock_guard guard(mutex_);
  return image_;
}

bool SimulatedDisk::admit(const DiskCall& call, const std::function<void()>& before_failing) {
  const Outcome outcome = overseer_ ? overseer_(call, image_) : Outcome::Done;
  if (outcome == Outcome::Done || outcome == Outcome::Ignored) return outcome == Outcome::Done;
  if (before_failing) before_failing();
  if (outcome == Outcome::NoSpace) throw NoSpace(call.path + ": No space left on device");
  fail(Fault::Unavailable, "{}: Input/output error", call.path);
}

uint64_t SimulatedDisk::room() const {
  return image_.total_bytes - std::min(image_.total_bytes, image_.foreign_bytes + image_.used_bytes());
}

void SimulatedDisk::require_room(const std::string& path, size_t inode, uint64_t size_bytes) const {
  if (whole_pages(size_bytes) > size_on_disk(*image_.inodes[inode]) + room())
    throw NoSpace(path + ": No space left on device");
}

void SimulatedDisk::fill() {
  const std::lock_guard guard(mutex_);
  image_.foreign_bytes += room();
}

void SimulatedDisk::unfill() {
  const std::lock_guard guard(mutex_);
  image_.foreign_bytes = 0;
}

uint64_t SimulatedDisk::free_bytes() {
  const std::lock_guard guard(mutex_);
  return room();
}

size_t SimulatedDisk::inode_of(const Path& path) const {
  const auto found = image_.names.find(path);
  if (found == image_.names.end()) fail(Fault::Unavailable, "{}: No such file or directory", path.string());
  return found->second;
}

void SimulatedDisk::name(DiskImage::Naming naming) {
  take_effect(naming, image_.names);
  image_.unsynced.push_back(std::move(naming));
}

DiskImage::Bytes& SimulatedDisk::change(size_t inode) {
  const auto copy = std::make_shared<DiskImage::Bytes>(*image_.inodes[inode]);
  image_.inodes[inode] = copy;
  return *copy;
}

std::unique_ptr<File> SimulatedDisk::create(const Path& path) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Create, path});
  if (!image_.names.contains(path)) {
    image_.inodes.push_back(std::make_shared<DiskImage::Bytes>());
    name({"", path, image_.inodes.size() - 1});
  }
  DiskImage::Bytes& bytes = change(inode_of(path));
  bytes.cached.clear();
  bytes.allocated = 0;
  if (holds_data(path)) last_named_[std::this_thread::get_id()] = kind_of(path);
  return std::make_unique<OpenFile>(*this, path, inode_of(path), true);
}

std::unique_ptr<File> SimulatedDisk::open(const Path& path) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Look, path});
  return std::make_unique<OpenFile>(*this, path, inode_of(path), false);
}

void SimulatedDisk::rename(const Path& from, const Path& to) {
  const std::lock_guard guard(mutex_);
  const DiskImage::Naming naming{from, to, inode_of(from)};
  admit({DiskCall::Rename, to}, [&] { random_() % 2 == 0 ? name(naming) : void(); });
  name(naming);
}

void SimulatedDisk::remove(const Path& path) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Remove, path});
  name({path, "", inode_of(path)});
}

void SimulatedDisk::create_directory(const Path& path) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Create, path});
  if (image_.names.contains(path)) return;
  image_.inodes.emplace_back();
  name({"", path, image_.inodes.size() - 1});
}

bool SimulatedDisk::exists(const Path& path) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Look, path});
  return path == "/" || image_.names.contains(path);
}

std::vector<std::string> SimulatedDisk::list(const Path& directory) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Look, directory});
  const std::string prefix = directory.string() + '/';
  std::vector<std::string> names;
  for (const auto& entry : image_.names) {
    if (entry.first.starts_with(prefix)) names.push_back(entry.first.substr(prefix.size()));
  }
  return names;
}

void SimulatedDisk::sync_directory(const Path& directory) {
  const std::lock_guard guard(mutex_);
  const auto is_inside = [&](const std::string& path) { return Path(path).parent_path() == directory; };
  const bool is_ancestor = std::ranges::any_of(
      image_.names, [&](const auto& entry) { return !image_.inodes[entry.second] && is_inside(entry.first); });
  const std::string last = std::exchange(last_named_[std::this_thread::get_id()], "");
  const std::string site = is_ancestor                                                  ? "the folder's own name"
                           : last == "log" || last == "manifest"                        ? "the name of a " + last
                           : activity.empty() || (activity == "start" && !last.empty()) ? "names at flush"
                                                                                        : "names at " + activity;
  if (!admit({DiskCall::Sync, directory, 0, site})) return;
  std::erase_if(image_.unsynced, [&](const DiskImage::Naming& naming) {
    if (!is_inside(naming.to.empty() ? naming.from : naming.to)) return false;
    take_effect(naming, image_.durable_names);
    return true;
  });
}

std::shared_ptr<void> SimulatedDisk::lock(const Path& directory) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Look, directory});
  return nullptr;
}

DiskSpace SimulatedDisk::space(const Path& directory) {
  const std::lock_guard guard(mutex_);
  admit({DiskCall::Look, directory});
  return {room(), image_.total_bytes};
}

}  // namespace weft
