#pragma once

#include "store/clickhouse/server/insert_batch.hpp"
#include "store/clickhouse/server/shard_reader.hpp"
#include "store/clickhouse/server/shard_writer.hpp"

namespace weft::clickhouse {

/// The shards of a cluster. Thread-safe.
class Cluster {
 public:
  Cluster(const ClickHouseOptions& options, const Layout& layout, const Parameters& insert_settings);

  [[nodiscard]] size_t size() const { return readers_.size(); }
  void find_current_replicas();
  /// Each shard's answer.
  std::vector<Rows> select(std::string_view query, const std::stop_token& stop);
  /// None if any is down, or far behind.
  std::vector<Client*> all_replicas_if_in_step();
  /// Each shard's rows.
  std::vector<InsertBatch> split(const InsertBatch& insert_batch);
  [[nodiscard]] ShardWriter& writer(size_t shard) { return writers_[shard]; }
  [[nodiscard]] std::vector<std::string> problems() const { return monitor_.problems(); }

 private:
  std::vector<size_t> slots_;
  Monitor monitor_;
  std::deque<ShardReader> readers_;
  std::deque<ShardWriter> writers_;
};

}  // namespace weft::clickhouse
