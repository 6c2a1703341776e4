#pragma once

#include "store/clickhouse/server/monitor.hpp"

namespace weft::clickhouse {

/// RowBinary for one table.
struct Insert {
  std::string table;
  std::string_view rows;
};

/// Inserts into one replica of a shard, and waits until enough others have fetched that to make a quorum. ClickHouse's
/// own `insert_quorum` takes one insert at a time, and after a server's death none until its ZooKeeper session ends.
/// Thread-safe.
class ShardWriter {
 public:
  ShardWriter(Monitor& monitor, size_t shard, Layout::Shard size, Duration patience)
      : monitor_(monitor), shard_(shard), quorum_(size.quorum), patience_(patience) {}

  /// If its replica fails, or too few fetch from it, it starts again with another, for as long as its patience lasts.
  void insert(std::span<const Insert> inserts, const Parameters& settings);
  /// For a statement that the other replicas learn of through ZooKeeper.
  void execute(std::string_view statement) { choose_taker({}).client->execute(statement); }

 private:
  [[nodiscard]] Report choose_taker(std::span<Client* const> failed);
  void wait_for_copies(const Report& taker, Instant deadline);

  Monitor& monitor_;
  size_t shard_;
  size_t quorum_;
  std::chrono::nanoseconds patience_;
  std::mutex mutex_;
  std::map<const Client*, Instant> shunned_until_;
};

}  // namespace weft::clickhouse
