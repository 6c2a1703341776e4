#include "daemon/forward/journal_file.hpp"

#include <utility>

#include <spdlog/spdlog.h>

#include "daemon/forward/frame.hpp"

namespace weft::forward {
namespace {

constexpr size_t kEntryHeadBytes = 2 * sizeof(uint64_t);

/// The length has a checksum of its own, so that damage to it cannot pass for a file that was cut short.
void append_entry(std::string_view content, File& file) {
  const std::string frame = frame_of(content);
  ByteWriter out;
  out.fixed<uint64_t>(frame.size());
  out.append_checksum(0);
  out.raw(frame);
  file.append(out.view());
  file.sync();
}

/// Nothing at the end, or for an entry that was cut short: the write that waited for it never began.
std::optional<std::string> read_entry(ByteReader& in) {
  if (in.rest().size() < kEntryHeadBytes) return std::nullopt;
  const auto size = ByteReader::verified(in.raw(kEntryHeadBytes)).fixed<uint64_t>();
  if (in.rest().size() < size) return std::nullopt;
  return content_of_frame(in.raw(size), UINT32_MAX);
}

void read_checkpoint(std::string_view bytes, JournalFile::Content& content) {
  ByteReader in(bytes);
  content.daemon = in.fixed<DaemonId>();
  for (size_t count = in.count(); count > 0; --count) {
    const std::string key(in.text());
    content.by_destination[key] = Backlog::read(in);
  }
  content.for_all = Backlog::read(in);
}

}  // namespace

JournalFile::JournalFile(std::shared_ptr<FileSystem> files, const std::filesystem::path& folder)
    : files_(std::move(files)), folder_(std::filesystem::absolute(folder)), path_(folder_ / "forward.journal") {}

std::optional<JournalFile::Content> JournalFile::read() const {
  if (!files_->exists(path_)) return std::nullopt;
  Content content;
  try {
    const auto file = files_->open(path_);
    std::string bytes(file->size(), '\0');
    bytes.resize(read_patiently(*file, 0, bytes));
    ByteReader in(bytes);
    read_checkpoint(read_entry(in).value_or(""), content);
    while (const auto entry = read_entry(in)) {
      ByteReader added(*entry);
      content.for_all.add(Backlog::read(added));
    }
  } catch (const Error& error) {
    spdlog::warn("{} cannot be read ({}), so everything will be forwarded again", path_.string(), error.what());
    return Content{.daemon = content.daemon};
  }
  return content;
}

void JournalFile::replace(const Content& content) {
  ByteWriter out;
  out.fixed(content.daemon);
  out.varint(content.by_destination.size());
  for (const auto& [key, backlog] : content.by_destination) {
    out.text(key);
    backlog.write(out);
  }
  content.for_all.write(out);

  file_.reset();
  const auto fresh_path = std::filesystem::path(path_) += ".new";
  std::unique_ptr<File> fresh = files_->create(fresh_path);
  append_entry(out.view(), *fresh);
  checkpoint_bytes_ = fresh->size();
  files_->rename(fresh_path, path_);
  files_->sync_directory(folder_);
  file_ = std::move(fresh);
}

void JournalFile::append(const Backlog& for_all) {
  ByteWriter out;
  for_all.write(out);
  std::unique_ptr<File> file = std::move(file_);
  append_entry(out.view(), *file);
  file_ = std::move(file);
}

void JournalFile::remove() {
  if (!files_->exists(path_)) return;
  files_->remove(path_);
  files_->sync_directory(folder_);
}

}  // namespace weft::forward
