#include "store/disk/log_reader.hpp"

#include <array>

#include "store/disk/log_writer.hpp"
#include "store/model/buffer.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr int kReadAttempts = 3;

uint64_t padded_bytes(uint64_t content_bytes) {
  return (kCommitHeaderBytes + content_bytes + kLogPageBytes - 1) / kLogPageBytes * kLogPageBytes;
}

/// A sector that stays unreadable is damage like any other, and must not keep the store from starting.
bool read_whole(const File& file, uint64_t offset, std::span<char> into) {
  for (int attempt = 0; attempt < kReadAttempts; ++attempt) {
    try {
      return file.read(offset, into) == into.size();
    } catch (const Error&) {
      continue;
    }
  }
  return false;
}

/// Whether there is an intact commit at `offset`, whose content is then in `content`.
bool read_commit(const File& file, uint64_t offset, uint64_t file_bytes, uint64_t salt, Buffer<char>& content) {
  std::array<char, kCommitHeaderBytes> header{};
  if (!read_whole(file, offset, header)) return false;
  ByteReader in({header.data(), header.size()});
  if (in.raw(kFileHeaderBytes) != FileName{FileKind::Log}.header()) return false;
  const auto size = in.fixed<uint64_t>();
  // Without all its padding it is an append that failed, whose catalog changes a later commit holds again.
  if (size > file_bytes || padded_bytes(size) > file_bytes - offset) return false;
  content.resize(size);
  return read_whole(file, offset + header.size(), content) &&
         checksum({content.data(), size}, salt) == in.fixed<uint64_t>();
}

}  // namespace

std::vector<LogDamage> read_log(const File& file, uint64_t store_id, uint64_t log,
                                const std::function<void(std::string_view)>& replay) {
  const uint64_t file_bytes = file.size();
  std::vector<LogDamage> damage;
  Buffer<char> content;
  for (uint64_t offset = 0; offset < file_bytes;) {
    if (read_commit(file, offset, file_bytes, commit_salt(store_id, log, offset), content)) {
      if (!damage.empty()) damage.back().is_tail = false;
      replay({content.data(), content.size()});
      offset += padded_bytes(content.size());
    } else {
      if (damage.empty() || !damage.back().is_tail) damage.push_back({offset, 0, true});
      damage.back().size_bytes += std::min(kLogPageBytes, file_bytes - offset);
      offset += kLogPageBytes;
    }
  }
  return damage;
}

}  // namespace weft
