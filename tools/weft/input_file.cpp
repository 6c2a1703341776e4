#include "tools/weft/input_file.hpp"

#include <cstring>
#include <system_error>

#include <sys/stat.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kRawBytes = 256 * kKiB;

[[noreturn]] void fail_to_read() { fail(Fault::Invalid, "cannot read it: {}", std::generic_category().message(errno)); }

}  // namespace

InputFile::InputFile(const std::string& path)
    : file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), std::fclose), raw_(kRawBytes) {
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail_to_read();
  if (S_ISREG(status.st_mode)) file_bytes_ = status.st_size;
  pending_ = {raw_.data(), read_raw(raw_)};
  if (pending_.starts_with("\x1F\x8B")) inflater_.emplace(Compression::Gzip, SIZE_MAX);
  if (pending_.starts_with("\x28\xB5\x2F\xFD")) inflater_.emplace(Compression::Zstd, SIZE_MAX);
  if (pending_.starts_with("PK\x03\x04")) {
    fail(Fault::Invalid, "it is a workbook or a zip archive; save it as CSV, or unpack it");
  }
}

size_t InputFile::read_raw(std::span<char> output) {
  const size_t size = std::fread(output.data(), 1, output.size(), file_.get());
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
  ended_ = size < bytes;
  inflated_bytes_ += size;
  return {piece_.data(), unread.size() + size};
}

std::optional<double> InputFile::share_read() const {
  if (file_bytes_ == 0) return std::nullopt;
  return std::min(1.0, static_cast<double>(read_bytes_) / static_cast<double>(file_bytes_));
}

}  // namespace weft
