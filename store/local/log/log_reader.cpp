#include "store/local/log/log_reader.hpp"

#include <array>

#include "store/local/log/log_writer.hpp"
#include "store/model/buffer.hpp"

namespace weft {
namespace {

/// Whether there is an intact commit at `offset`, whose content is then in `content`.
bool read_commit(const File& file, uint64_t offset, uint64_t file_bytes, uint64_t salt, Buffer<char>& content) {
  std::array<char, kCommitHeaderBytes> header{};
  if (file.read(offset, header) < header.size()) return false;
  ByteReader in({header.data(), header.size()});
  if (in.raw(kFileHeaderBytes) != FileName{FileKind::Log}.header()) return false;
  const auto size = in.fixed<uint64_t>();
  if (size > file_bytes - offset - header.size()) return false;
  content.resize(size);
  return file.read(offset + header.size(), content) == size &&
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
      offset += (kCommitHeaderBytes + content.size() + kLogPageBytes - 1) / kLogPageBytes * kLogPageBytes;
    } else {
      if (damage.empty() || !damage.back().is_tail) damage.push_back({offset, 0, true});
      damage.back().size_bytes += std::min(kLogPageBytes, file_bytes - offset);
      offset += kLogPageBytes;
    }
  }
  return damage;
}

}  // namespace weft
