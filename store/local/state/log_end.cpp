#include "store/local/state/log_end.hpp"

#include <spdlog/spdlog.h>

namespace weft {
namespace {

constexpr FileName kName{FileKind::LogEnd};
/// One sector, so that it is seldom torn, and never needs more of the disk.
constexpr size_t kFileBytes = 512;
constexpr size_t kMostLogs = 16;

}  // namespace

LogEnd LogEnd::read(const Folder& folder, uint64_t store_id) {
  try {
    std::string bytes(kFileBytes, '\0');
    read_patiently(*folder.open(kName), 0, bytes);
    ByteReader in = ByteReader::verified(bytes, store_id);
    LogEnd end{.manifest_sequence = in.varint(), .clock = RetentionClock::State::read(in), .is_empty = false};
    end.failed_starts = in.varint();
    for (size_t logs = in.count(); logs > 0; --logs) {
      const uint64_t log = in.varint();
      end.bytes_by_log[log] = in.varint();
    }
    return end;
  } catch (const Error&) {
    return {};
  }
}

void LogEndFile::write() {
  // The manifest is looked at first: a clock from before it was set back must not pass for one from after.
  const std::shared_ptr<const Manifest> manifest = manifest_();
  const RetentionClock::State clock = clock_.state();
  std::erase_if(end_.bytes_by_log, [&](const auto& log) { return log.first < manifest->flushed_to.log; });
  while (end_.bytes_by_log.size() > kMostLogs) end_.bytes_by_log.erase(end_.bytes_by_log.begin());

  ByteWriter out;
  out.varint(manifest->sequence);
  clock.write(out);
  out.varint(end_.failed_starts);
  out.varint(end_.bytes_by_log.size());
  for (const auto& [log, bytes] : end_.bytes_by_log) {
    out.varint(log);
    out.varint(bytes);
  }
  out.raw(std::string(kFileBytes - sizeof(uint64_t) - out.size(), '\0'));
  out.append_checksum(0, manifest->store_id);
  folder_.throw_if_failed();
  if (!file_) file_ = folder_.create(kName);
  file_->overwrite(out.view());
  end_.clock = clock;
}

void LogEndFile::note_commit(LogOffset end) {
  const std::lock_guard guard(mutex_);
  end_.bytes_by_log[end.log] = end.bytes;
  try {
    write();
  } catch (const Error& error) {
    spdlog::debug("{}", error.what());
  }
}

void LogEndFile::reset(std::map<uint64_t, uint64_t> bytes_by_log, uint32_t failed_starts) {
  const std::lock_guard guard(mutex_);
  end_.bytes_by_log = std::move(bytes_by_log);
  end_.failed_starts = failed_starts;
  write();
}

void LogEndFile::save() {
  const std::lock_guard guard(mutex_);
  write();
}

RetentionClock::State LogEndFile::saved_clock() const {
  const std::lock_guard guard(mutex_);
  return end_.clock;
}

}  // namespace weft
