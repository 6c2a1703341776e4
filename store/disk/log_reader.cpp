#include "store/disk/log_reader.hpp"

#include <array>

#include <spdlog/spdlog.h>

#include "store/model/buffer.hpp"

namespace weft {
namespace {

uint64_t padded_bytes(uint64_t content_bytes) {
  return (kCommitHeaderBytes + content_bytes + kLogPageBytes - 1) / kLogPageBytes * kLogPageBytes;
}

/// The format of the intact commit at `start`, if there is one. Its content is then in `content`.
std::optional<uint32_t> read_commit(const File& file, uint64_t file_bytes, uint64_t store_id, LogOffset start,
                                    Buffer<char>& content) {
  std::array<char, kCommitHeaderBytes> header{};
  if (read_patiently(file, start.bytes, header) != header.size()) return std::nullopt;
  ByteReader in({header.data(), header.size()});
  const auto format = FileName{FileKind::Log}.format_in(in.raw(kFileHeaderBytes));
  const auto size = in.fixed<uint64_t>();
  // Without all its padding it is an append that failed, whose catalog changes a later commit holds again.
  if (!format || size > file_bytes || padded_bytes(size) > file_bytes - start.bytes) return std::nullopt;
  content.resize(size);
  const bool is_intact =
      read_patiently(file, start.bytes + header.size(), content) == size &&
      checksum({content.data(), size}, commit_salt(store_id, start, *format)) == in.fixed<uint64_t>();
  return is_intact ? format : std::nullopt;
}

}  // namespace

std::vector<LogDamage> read_log(const File& file, uint64_t store_id, LogOffset start, IfUnreadable if_unreadable,
                                const ReplayCommit& replay) {
  const uint64_t file_bytes = file.size();
  std::vector<LogDamage> damage;
  Buffer<char> content;
  for (LogOffset next = start; next.bytes < file_bytes;) {
    std::optional<uint32_t> format;
    bool is_unreadable = false;
    try {
      format = read_commit(file, file_bytes, store_id, next, content);
    } catch (const Error&) {
      if (if_unreadable == IfUnreadable::Throw) throw;
      is_unreadable = true;
    }
    if (format) {
      require_known_format({FileKind::Log, start.log}, *format);
      if (!damage.empty()) damage.back().is_tail = false;
      next.bytes += padded_bytes(content.size());
      replay({content.data(), content.size()}, next);
    } else {
      if (damage.empty() || !damage.back().is_tail) damage.push_back({next.bytes, 0, true});
      damage.back().size_bytes += std::min(kLogPageBytes, file_bytes - next.bytes);
      damage.back().is_unreadable = damage.back().is_unreadable || is_unreadable;
      next.bytes += kLogPageBytes;
    }
  }
  return damage;
}

bool has_commit(const File& file, uint64_t store_id, uint64_t log) {
  bool found = false;
  read_log(file, store_id, {log}, IfUnreadable::Skip, [&](auto...) { found = true; });
  return found;
}

void keep_whole_log(Folder& folder, uint64_t log) {
  const FileName name{FileKind::Log, log};
  const FileName kept{FileKind::Damaged, log};
  try {
    folder.rename(name, kept);
    spdlog::warn("{} is kept as {}", name.text(), kept.text());
  } catch (const Error& error) {
    spdlog::warn("{} stays for now: {}", name.text(), error.what());
  }
}

}  // namespace weft
