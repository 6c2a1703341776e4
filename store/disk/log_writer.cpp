#include "store/disk/log_writer.hpp"

#include <array>
#include <utility>

#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kKeptBufferBytes = 8 * kMiB;

}  // namespace

uint64_t commit_salt(uint64_t store_id, LogOffset start, uint32_t format) {
  const std::array position{start.log, start.bytes};
  return checksum({reinterpret_cast<const char*>(position.data()), sizeof position}, store_id) + (format - 1);
}

ByteWriter& LogWriter::begin() {
  if (buffer_.size() > kKeptBufferBytes) buffer_ = {};
  buffer_.truncate(0);
  buffer_.extend(kCommitHeaderBytes);
  return buffer_;
}

void LogWriter::start_file() {
  // A file with no commit is simply made again, so that a failing disk does not fill up with them.
  if (logs_.empty() || offset_ > 0) logs_.push_back(next_file_++);
  offset_ = 0;
  auto file = folder_.create({FileKind::Log, logs_.back()});
  folder_.sync();
  file->promise_whole_pages();
  file_ = std::move(file);
}

std::string_view LogWriter::commit() {
  if (!file_) start_file();
  std::unique_ptr<File> file = std::move(file_);
  const uint64_t content_bytes = buffer_.size() - kCommitHeaderBytes;
  const size_t padding = (kLogPageBytes - buffer_.size() % kLogPageBytes) % kLogPageBytes;
  std::memset(buffer_.extend(padding), 0, padding);

  const std::string_view content = buffer_.view().substr(kCommitHeaderBytes, content_bytes);
  const std::array size_and_sum{content_bytes, checksum(content, commit_salt(store_id_, end(), kFormatVersion))};
  FileName{FileKind::Log}.header().copy(buffer_.data(), kFileHeaderBytes);
  std::memcpy(buffer_.data() + kFileHeaderBytes, size_and_sum.data(), sizeof size_and_sum);
  folder_.append(*file, buffer_.view());
  folder_.sync(*file);

  offset_ += buffer_.size();
  size_bytes_ += buffer_.size();
  file_ = std::move(file);
  return content;
}

void LogWriter::inherit(uint64_t log, uint64_t size_bytes) {
  logs_.push_back(log);
  offset_ = kLogPageBytes;  // So that it is never made again.
  size_bytes_ += size_bytes;
}

std::vector<uint64_t> LogWriter::rotate() {
  file_.reset();
  size_bytes_ = 0;
  return std::exchange(logs_, {});
}

}  // namespace weft
