#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <span>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/disk/file_system.hpp"
#include "store/model/memory_budget.hpp"
#include "store/model/time.hpp"

namespace weft {

/// The time of the newest reading that each MQTT topic has brought, kept across restarts. It tells a retained message
/// that Weft has had from one that it missed. Thread-safe.
///
/// Past its share of memory it forgets the topics with the oldest times, and then gives every unknown topic the newest
/// of those: so a reading that was seen is never taken for new.
class TopicTimes {
 public:
  /// By a hash of the topic.
  using Times = boost::unordered_flat_map<uint64_t, Time>;

  /// Reads its file in `folder`, if it can.
  TopicTimes(const std::filesystem::path& folder, MemoryBudget& budget);
  ~TopicTimes();

  /// Whether there was no file to read.
  [[nodiscard]] bool is_new() const { return is_new_; }
  /// kMinTime if it has brought none.
  [[nodiscard]] Time newest(uint64_t topic) const;
  /// Writes them at once, and syncs what it has written every few seconds: so call it regularly, with none if need
  /// be. If the disk fails, it logs that and tries again in a later call.
  void record(const Times& times);

 private:
  struct Record {
    uint64_t topic;
    Time time;
  };

  void load();
  /// Whether that changed anything.
  bool raise(Record record);
  void forget_oldest();
  void save(std::span<const Record> changes);
  void rewrite();

  std::shared_ptr<FileSystem> files_ = posix_file_system();
  std::filesystem::path path_;
  size_t most_topics_;
  bool is_new_ = true;

  mutable std::mutex mutex_;
  Reservation memory_;
  Times times_;
  Time newest_forgotten_ = kMinTime;
  std::unique_ptr<File> file_;  ///< Null until it is written anew: at the start, and after a failure.
  size_t file_records_ = 0;
  bool is_synced_ = true;
  bool is_failing_ = false;
  std::chrono::steady_clock::time_point next_sync_;
};

}  // namespace weft
