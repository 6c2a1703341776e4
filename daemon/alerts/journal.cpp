#include "daemon/alerts/journal.hpp"

#include <string>
#include <utility>

#include "store/disk/bytes.hpp"
#include "store/model/limits.hpp"

namespace weft::alerting {
namespace {

constexpr std::string_view kHeader{"WFTA\1\0\0\0", 8};
constexpr size_t kLeastWasteBytes = 256 * kKiB;

size_t append_frame(File& file, std::string_view frame) {
  ByteWriter bytes;
  bytes.fixed<uint32_t>(frame.size());
  bytes.raw(frame);
  bytes.append_checksum(sizeof(uint32_t));
  file.append(bytes.view());
  return bytes.size();
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder) : path_(folder / "alerts.state") {}

void Journal::read(const FrameVisitor& visit) const {
  if (!files_->exists(path_)) return;
  const auto file = files_->open(path_);
  const uint64_t size = file->size();
  uint64_t offset = 0;
  std::string bytes;
  const auto take = [&](uint64_t count) {
    if (count > size - offset) return false;
    bytes.resize(count);
    offset += read_patiently(*file, offset, bytes);
    return true;
  };
  expect(take(kHeader.size()) && bytes == kHeader, "the header of alerts.state");
  while (take(sizeof(uint32_t)) && take(ByteReader(bytes).fixed<uint32_t>() + sizeof(uint64_t))) {
    visit(ByteReader::verified(bytes).rest());
  }
}

bool Journal::needs_rewrite() const { return !file_ || appended_bytes_ > rewritten_bytes_ + kLeastWasteBytes; }

void Journal::rewrite(const std::function<void(const FrameVisitor&)>& produce) {
  file_.reset();
  const std::filesystem::path draft = path_.native() + ".new";
  std::unique_ptr<File> file = files_->create(draft);
  file->append(kHeader);
  rewritten_bytes_ = appended_bytes_ = 0;
  produce([&](std::string_view frame) { rewritten_bytes_ += append_frame(*file, frame); });
  file->sync();
  files_->rename(draft, path_);
  files_->sync_directory(path_.parent_path());
  file_ = std::move(file);
}

void Journal::append(std::string_view frame) {
  std::unique_ptr<File> file = std::move(file_);  // After a failure, where it ends is unknown.
  if (!file) return;
  appended_bytes_ += append_frame(*file, frame);
  file->sync();
  file_ = std::move(file);
}

void Journal::remove() {
  file_.reset();
  if (files_->exists(path_)) files_->remove(path_);
}

}  // namespace weft::alerting
