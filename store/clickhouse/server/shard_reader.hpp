#pragma once

#include "store/clickhouse/server/part_copier.hpp"

namespace weft::clickhouse {

/// Reads a shard from a replica that has every acknowledged write. Such a write is on a quorum, so of any
/// `replicas - quorum + 1` replicas at least one has it. A replica is therefore current if it holds all that
/// `replicas - quorum` others hold: with three replicas, one other. Thread-safe.
class ShardReader {
 public:
  ShardReader(Monitor& monitor, size_t shard, Layout::Shard size, Duration patience, const Parameters& insert_settings)
      : monitor_(monitor),
        shard_(shard),
        size_(size),
        patience_(patience),
        copier_(monitor.options(), insert_settings) {}

  /// Later selects see every write that was acknowledged before this call.
  void find_current() { find_current_but({}); }
  /// If its replica fails, it goes on to another that is current.
  Rows select(std::string_view query, const std::stop_token& stop);

 private:
  Report find_current_but(std::span<Client* const> failed);
  [[nodiscard]] size_t witnesses_needed(std::span<const Report> reports) const;

  Monitor& monitor_;
  size_t shard_;
  Layout::Shard size_;
  std::chrono::nanoseconds patience_;
  PartCopier copier_;
  std::mutex mutex_;
  Report current_;
  Instant current_as_of_;
};

}  // namespace weft::clickhouse
