#include "store/local/segment/segment_files.hpp"

#include <spdlog/spdlog.h>

#include "store/view/catalog_view.hpp"

namespace weft {
namespace {

constexpr size_t kMostOpenFiles = 64;

}  // namespace

std::shared_ptr<const File> OpenFiles::open(FileName name) {
  const auto is_named = [&](const auto& file) { return file.first == name; };
  std::unique_lock lock(mutex_);
  if (const auto found = std::ranges::find_if(files_, is_named); found != files_.end()) {
    files_.splice(files_.begin(), files_, found);
    return found->second;
  }
  lock.unlock();
  std::shared_ptr<const File> file;
  try {
    file = folder_.open(name);
  } catch (const Error&) {
    expect(folder_.has(name), "the file to exist");
    throw;
  }
  lock.lock();
  files_.remove_if(is_named);
  files_.emplace_front(name, file);
  if (files_.size() > kMostOpenFiles) files_.pop_back();
  return file;
}

void OpenFiles::close(FileName name) {
  const std::lock_guard guard(mutex_);
  files_.remove_if([&](const auto& file) { return file.first == name; });
}

SegmentFiles::~SegmentFiles() {
  if (is_obsolete_) take_back();
  for (const KeyOrder order : kKeyOrders) open_->close(name(order));
}

void SegmentFiles::read(KeyOrder order, uint64_t offset, std::span<char> into) const {
  throw_if_taken_back();
  expect(read_patiently(*open_->open(name(order)), offset, into) == into.size(), "a longer file");
}

void SegmentFiles::check_header(KeyOrder order) const {
  std::string header(kFileHeaderBytes, '\0');
  read(order, 0, header);
  expect(header == name(order).header(format_), "a segment file's header");
}

void SegmentFiles::report_failure(KeyOrder order, uint64_t offset, const Error& error) const {
  if (is_taken_back_ || needs_repair_.exchange(true)) return;
  spdlog::error("{} at byte {}: {}; answering from its twin, and rebuilding it", name(order).text(), offset,
                error.what());
}

void SegmentFiles::note_unreadable(uint64_t offset) const {
  const std::lock_guard guard(mutex_);
  unreadable_.insert(offset);
}

bool SegmentFiles::has_unreadable(uint64_t offset) const {
  const std::lock_guard guard(mutex_);
  return unreadable_.contains(offset);
}

void SegmentFiles::take_back() const {
  if (is_taken_back_.exchange(true)) return;
  for (const KeyOrder order : kKeyOrders) {
    open_->folder().discard(name(order));
    open_->close(name(order));
  }
}

void SegmentFiles::throw_if_taken_back() const {
  if (is_taken_back_) fail_as_too_slow("disk space");
}

}  // namespace weft
