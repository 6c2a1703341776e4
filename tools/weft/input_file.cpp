#include "tools/weft/input_file.hpp"

#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

#include <sys/mman.h>
#include <sys/stat.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kRawBytes = 256 * kKiB;

[[noreturn]] void fail_to_read() { fail(Fault::Invalid, "cannot read it: {}", std::generic_category().message(errno)); }

/// A private copy of a file's first bytes, with room for padding after them.
std::shared_ptr<char> map_with_padding(FILE* file, size_t bytes) {
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  void* room = mmap(nullptr, bytes + kTextPadding, kAccess, MAP_PRIVATE | MAP_NORESERVE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) fail_to_read();
  std::shared_ptr<char> mapping(static_cast<char*>(room),
                                [bytes](char* start) { munmap(start, bytes + kTextPadding); });
  if (mmap(room, bytes, kAccess, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fileno(file), 0) == MAP_FAILED)
    fail_to_read();
  return mapping;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), std::fclose), raw_(kRawBytes) {
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_to_read();
  can_seek_ = S_ISREG(status.st_mode);
  if (can_seek_) file_bytes_ = status.st_size;
  start();
}

InputFile::InputFile(SpillFile& spill, SpillFile::Range range)
    : file_(spill.at(range.start), [](FILE*) { return 0; }),
      can_seek_(true),
      most_bytes_(range.size_bytes),
      file_bytes_(range.size_bytes),
      raw_(kRawBytes) {
  start();
}

File InputFile::seekable() && {
  if (can_seek_) return std::move(file_);
  SpillFile copy;
  for (; !pending_.empty(); pending_ = {raw_.data(), read_raw(raw_)}) copy.append(pending_);
  return std::move(copy).release();
}

void InputFile::start() {
  pending_ = {raw_.data(), read_raw(raw_)};
  if (pending_.starts_with("\x1F\x8B")) inflater_.emplace(Compression::Gzip, SIZE_MAX);
  if (pending_.starts_with("\x28\xB5\x2F\xFD")) inflater_.emplace(Compression::Zstd, SIZE_MAX);
}

void InputFile::retain_piece() {
  if (can_seek_) return;
  if (!copy_) copy_ = temporary_file();
  if (std::fwrite(fresh_.data(), 1, fresh_.size(), copy_.get()) != fresh_.size() || std::fflush(copy_.get()) != 0) {
    fail_for_temporary_file(errno);
  }
}

void InputFile::rewind() {
  if (copy_) {
    file_ = std::move(copy_);
    can_seek_ = true;
    read_bytes_ = inflated_bytes_;
  }
  if (fseeko(file_.get(), -static_cast<off_t>(read_bytes_), SEEK_CUR) != 0) fail_to_read();
  most_bytes_ = file_bytes_ = std::exchange(read_bytes_, 0);
  inflated_bytes_ = 0;
  inflater_.reset();
  start();
}

size_t InputFile::read_raw(std::span<char> output) {
  const size_t size =
      std::fread(output.data(), 1, std::min<uint64_t>(output.size(), most_bytes_ - read_bytes_), file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_read();
  read_bytes_ += size;
  return size;
}

size_t InputFile::read(std::span<char> output) {
  if (!inflater_) {
    const size_t size = pending_.copy(output.data(), output.size());
    pending_.remove_prefix(size);
    return size + read_raw(output.subspan(size));
  }
  size_t size = 0;
  while ((size += inflater_->inflate(pending_, output.subspan(size))) < output.size()) {
    pending_ = {raw_.data(), read_raw(raw_)};
    if (!pending_.empty()) continue;
    inflater_->finish();
    break;
  }
  return size;
}

PaddedText InputFile::next_piece(std::string_view unread, size_t bytes) {
  if (!unread.empty()) std::memmove(piece_.data(), unread.data(), unread.size());
  piece_.resize(unread.size() + bytes + kTextPadding);
  const size_t size = read(std::span(piece_).subspan(unread.size(), bytes));
  fresh_ = {piece_.data() + unread.size(), size};
  ended_ = size < bytes;
  inflated_bytes_ += size;
  return {piece_.data(), unread.size() + size};
}

PaddedText InputFile::whole() {
  if (ended_) return {piece_.data(), fresh_.size()};
  uint64_t start = 0;
  if (can_seek_ && !inflater_) {
    start = ftello(file_.get()) - read_bytes_;
    // A part of a spill has its own size, while standard input may have been read from before.
    inflated_bytes_ = most_bytes_ == UINT64_MAX ? file_bytes_ - start : most_bytes_;
    mapping_ = map_with_padding(file_.get(), start + inflated_bytes_);
  } else {
    SpillFile copy;
    for (copy.append(fresh_); !ended_; copy.append(fresh_)) next_piece({}, kRawBytes);
    mapping_ = map_with_padding(copy.at(0), copy.size_bytes());
  }
  piece_ = Buffer<char>();
  ended_ = true;
  return {mapping_.get() + start, inflated_bytes_};
}

std::optional<double> InputFile::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(read_bytes_) / static_cast<double>(file_bytes_));
}

}  // namespace weft
