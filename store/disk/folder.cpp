#include "store/disk/folder.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

void create_with_parents(FileSystem& files, const std::filesystem::path& path) {
  if (files.exists(path)) return;
  create_with_parents(files, path.parent_path());
  files.create_directory(path);
}

}  // namespace

Folder::Folder(std::shared_ptr<FileSystem> files, const std::filesystem::path& path)
    : files_(std::move(files)), path_((std::filesystem::absolute(path) / "").lexically_normal().parent_path()) {
  create_with_parents(*files_, path_);
  lock_ = files_->lock(path_);
  if (!list().empty()) return;
  // Whoever made these directories, an installer or a start that was killed, may not have synced them.
  for (auto inner = path_; inner != inner.root_path(); inner = inner.parent_path()) {
    files_->sync_directory(inner.parent_path());
  }
}

std::vector<FileName> Folder::list() const {
  std::vector<FileName> names;
  for (const std::string& text : files_->list(path_)) {
    if (const auto name = FileName::parse(text)) names.push_back(*name);
  }
  std::ranges::sort(names);
  return names;
}

std::unique_ptr<File> Folder::open(FileName name) const { return files_->open(path_ / name.text()); }

std::unique_ptr<File> Folder::create(FileName name) {
  throw_if_failed();
  return files_->create(path_ / name.text());
}

void Folder::append(File& file, std::string_view bytes) {
  throw_if_failed();
  file.append(bytes);
  written_bytes_ += bytes.size();
}

template <typename Change>
void Folder::change_or_stop(Change change) {
  throw_if_failed();
  try {
    change();
  } catch (const Error& error) {
    const std::lock_guard guard(mutex_);
    const bool is_news = !failure_;
    failure_ = fmt::format("writing has stopped until the disk syncs again ({}); check the disk", error.what());
    if (is_news) spdlog::critical("{}", *failure_);
    throw Error(Fault::Unavailable, *failure_);
  }
}

void Folder::sync(File& file) {
  change_or_stop([&] { file.sync(); });
  ++syncs_;
}

void Folder::sync() {
  change_or_stop([&] { files_->sync_directory(path_); });
}

void Folder::rename(FileName from, FileName to) {
  change_or_stop([&] { files_->rename(path_ / from.text(), path_ / to.text()); });
}

void Folder::remove(FileName name) {
  try {
    // While it is unknown which manifest the disk has, the files of both must stay.
    if (const auto reason = failure()) throw Error(Fault::Unavailable, *reason);
    if (has(name)) files_->remove(path_ / name.text());
  } catch (const Error&) {
    const std::lock_guard guard(mutex_);
    undiscarded_.push_back(name);
    throw;
  }
}

void Folder::discard(FileName name) {
  try {
    remove(name);
  } catch (const Error& error) {
    spdlog::warn("{} will be removed later: {}", name.text(), error.what());
  }
}

void Folder::retry_discards() {
  std::unique_lock lock(mutex_);
  const std::vector<FileName> names = std::exchange(undiscarded_, {});
  lock.unlock();
  std::exception_ptr first_failure;
  for (const FileName name : names) {
    try {
      remove(name);
    } catch (const Error&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void Folder::resume(const std::function<void()>& rewrite) {
  std::unique_lock lock(mutex_);
  resuming_ = std::this_thread::get_id();
  lock.unlock();
  try {
    rewrite();
  } catch (const Error&) {
    lock.lock();
    resuming_ = {};
    throw;
  }
  lock.lock();
  resuming_ = {};
  failure_.reset();
  spdlog::info("the disk syncs again: taking writes");
}

std::optional<std::string> Folder::failure() const {
  const std::lock_guard guard(mutex_);
  return failure_;
}

void Folder::throw_if_failed() const {
  const std::lock_guard guard(mutex_);
  if (failure_ && resuming_ != std::this_thread::get_id()) throw Error(Fault::Unavailable, *failure_);
}

}  // namespace weft
