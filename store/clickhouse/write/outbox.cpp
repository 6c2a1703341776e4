#include "store/clickhouse/write/outbox.hpp"

#include <spdlog/spdlog.h>

#include "store/disk/compression.hpp"
#include "store/disk/log_reader.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr uint64_t kStoreId = 0;
constexpr uint32_t kMostFailedReads = 5;
constexpr size_t kMostFileBytes = 4 * kMiB;
constexpr std::chrono::seconds kLongestOpen{20};

}  // namespace

Outbox::Outbox(const std::filesystem::path& folder, size_t limit_bytes)
    : folder_(posix_file_system(), folder), limit_bytes_(limit_bytes), writer_(folder_, kStoreId, next_file_) {
  for (const FileName name : folder_.list()) {
    if (name.kind != FileKind::Log) continue;
    logs_[name.number] = {.size_bytes = folder_.open(name)->size(), .is_owed = true};
    size_bytes_ += logs_[name.number].size_bytes;
    next_file_ = name.number + 1;
    const auto written =
        std::chrono::file_clock::to_sys(std::filesystem::last_write_time(folder_.path() / name.text()));
    owed_since_ = std::min<Time>(owed_since_, std::chrono::nanoseconds(written.time_since_epoch()).count());
  }
}

/// Needs `writer_mutex_`.
void Outbox::close(uint64_t file) {
  if (file != open_file_) return;
  writer_.rotate();
  open_file_ = 0;
}

/// Oldest first. Needs `writer_mutex_`.
template <typename Condition>
void Outbox::remove_delivered(Condition is_done_with) {
  std::vector<std::pair<uint64_t, Log>> removed;
  {
    const std::lock_guard guard(mutex_);
    std::erase_if(logs_, [&](const auto& entry) {
      const Log& log = entry.second;
      if (log.is_owed || log.unsettled > 0 || !is_done_with(log)) return false;
      size_bytes_ -= log.size_bytes;
      removed.emplace_back(entry);
      return true;
    });
  }
  for (const auto& [file, log] : removed) {
    close(file);
    log.failed_reads >= kMostFailedReads ? keep_whole_log(folder_, file) : folder_.discard({FileKind::Log, file});
  }
}

uint64_t Outbox::append(const InsertBatch& insert_batch) {
  const std::lock_guard writing(writer_mutex_);
  const auto is_full = [this](const Log& = {}) { return size_bytes_ >= limit_bytes_; };
  if (is_full()) remove_delivered(is_full);
  if (is_full()) {
    fail(Fault::Unavailable,
         "the log is full of readings that wait for ClickHouse; bring it back, or raise `log_limit`");
  }
  const Instant now = steady_clock::now();
  if (writer_.size_bytes() >= std::min(kMostFileBytes, limit_bytes_ / 8) || now > opened_ + kLongestOpen)
    close(open_file_);

  ByteWriter& out = writer_.begin();
  out.text(insert_batch.entries.view());
  out.varint(insert_batch.cells.size());
  compress(insert_batch.cells.view(), out);
  const uint64_t bytes_before = writer_.size_bytes();
  writer_.commit();
  if (open_file_ != next_file_ - 1) opened_ = now;
  open_file_ = next_file_ - 1;

  const std::lock_guard guard(mutex_);
  Log& log = logs_.try_emplace(open_file_, Log{.first_sent = now}).first->second;
  log.size_bytes += writer_.size_bytes() - bytes_before;
  size_bytes_ += writer_.size_bytes() - bytes_before;
  ++log.unsettled;
  return open_file_;
}

std::optional<uint64_t> Outbox::take_owed() {
  const std::lock_guard writing(writer_mutex_);
  const std::lock_guard guard(mutex_);
  for (auto& [file, log] : logs_) {
    if (!log.is_owed) continue;
    close(file);
    log.is_owed = false;
    log.is_taken = true;
    log.first_sent = steady_clock::now();
    ++log.unsettled;
    return file;
  }
  return std::nullopt;
}

void Outbox::read(uint64_t file, const std::function<void(const InsertBatch&)>& visit) {
  const FileName name{FileKind::Log, file};
  std::unique_lock lock(mutex_);
  uint32_t& failed_reads = logs_.at(file).failed_reads;
  const IfUnreadable if_unreadable = failed_reads < kMostFailedReads ? IfUnreadable::Throw : IfUnreadable::Skip;
  lock.unlock();
  bool is_reading = true;
  std::vector<LogDamage> damage;
  try {
    damage = read_log(*folder_.open(name), kStoreId, {file}, if_unreadable, [&](std::string_view content, LogOffset) {
      ByteReader in(content);
      InsertBatch insert_batch;
      insert_batch.entries.raw(in.text());
      const size_t size = in.varint();
      decompress(in, {insert_batch.cells.extend(size), size});
      is_reading = false;
      visit(insert_batch);
      is_reading = true;
    });
  } catch (const Error& error) {
    lock.lock();
    if (is_reading && error.fault() == Fault::Unavailable) ++failed_reads;
    throw;
  }
  for (const LogDamage& part : damage) {
    if (part.is_tail && !part.is_unreadable) continue;
    spdlog::error("{} is damaged: {} bytes at {} are lost, unless ClickHouse has them already",
                  (folder_.path() / name.text()).string(), part.size_bytes, part.offset);
  }
}

void Outbox::settle(uint64_t file, bool is_delivered) {
  const std::lock_guard guard(mutex_);
  Log& log = logs_.at(file);
  if (--log.unsettled == 0) log.is_taken = false;
  log.is_owed = log.is_owed || !is_delivered;
  log.last_settled = steady_clock::now();
}

void Outbox::owe_sent_before(Instant restart) {
  const std::lock_guard guard(mutex_);
  for (auto& [file, log] : logs_) log.is_owed = log.is_owed || log.first_sent < restart;
}

void Outbox::expire(Instant safe) {
  const std::lock_guard writing(writer_mutex_);
  remove_delivered([&](const Log& log) { return log.last_settled < safe; });
}

void Outbox::recover() {
  if (folder_.failure()) folder_.resume([this] { folder_.sync(); });
  folder_.retry_discards();
}

uint64_t Outbox::size_bytes() const { return size_bytes_; }

uint64_t Outbox::owed_bytes() const {
  const std::lock_guard guard(mutex_);
  uint64_t bytes = 0;
  for (const auto& [file, log] : logs_) bytes += log.is_owed || log.is_taken ? log.size_bytes : 0;
  return bytes;
}

}  // namespace weft::clickhouse
