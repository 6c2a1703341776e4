#include "store/local/state/reader_holds.hpp"

#include <spdlog/spdlog.h>

namespace weft {
namespace {

constexpr Duration kLongestHold = kHour;
constexpr Duration kLongestBackupHold = kDay;
/// When the room is needed. Most queries are done by then.
constexpr Duration kGrace = 3 * kSecond;

}  // namespace

void ReaderHolds::add(const std::shared_ptr<const SegmentFiles>& files) {
  files->make_obsolete();
  const std::lock_guard guard(mutex_);
  files_.push_back({files, clock_.steady()});
}

void ReaderHolds::add(const std::shared_ptr<Memtable>& memtable) {
  const std::lock_guard guard(mutex_);
  memtables_.push_front({memtable, clock_.steady()});
}

void ReaderHolds::take_back(bool is_short_of_space) {
  const Duration now = clock_.steady();
  std::vector<std::shared_ptr<const SegmentFiles>> overdue_files;
  std::vector<std::shared_ptr<Memtable>> overdue_memtables;
  {
    const std::lock_guard guard(mutex_);
    uint64_t file_bytes = 0;
    std::erase_if(files_, [&](const auto& held) {
      const auto files = held.what.lock();
      if (!files) return true;
      const Duration longest = is_short_of_space ? kGrace : files->backups > 0 ? kLongestBackupHold : kLongestHold;
      const bool is_overdue = now - held.since >= longest;
      is_overdue ? overdue_files.push_back(files) : void(file_bytes += files->size_bytes());
      return is_overdue;
    });
    held_bytes_ = file_bytes;
    size_t memory_bytes = 0;
    std::erase_if(memtables_, [&](const auto& held) {
      const auto memtable = held.what.lock();
      if (!memtable) return true;
      const bool is_overdue = now - held.since >= (memory_bytes >= memtable_bytes_ ? kGrace : kLongestHold);
      is_overdue ? overdue_memtables.push_back(memtable) : void(memory_bytes += memtable->size_bytes());
      return is_overdue;
    });
  }
  for (const auto& files : overdue_files) files->take_back();
  for (const auto& memtable : overdue_memtables) memtable->take_back();
  if (!overdue_files.empty() || !overdue_memtables.empty()) {
    spdlog::warn("took back {} pairs of files and {} memtables from slow readers", overdue_files.size(),
                 overdue_memtables.size());
  }
}

uint64_t ReaderHolds::held_bytes() const { return held_bytes_; }

}  // namespace weft
