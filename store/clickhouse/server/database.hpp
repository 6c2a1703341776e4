#pragma once

#include "store/clickhouse/server/client.hpp"
#include "store/clickhouse/server/insert_batch.hpp"
#include "store/clickhouse/server/replicas.hpp"
#include "store/table_view.hpp"

namespace weft::clickhouse {

/// About how long a purge's text may grow. ZooKeeper holds it, and takes a megabyte at most.
constexpr size_t kPurgeBytes = 32 * kKiB;

/// Weft's tables in ClickHouse. Thread-safe.
class Database {
 public:
  explicit Database(const ClickHouseOptions& options) : options_(options), client_(options) {}

  /// Creates what is missing. It must succeed once before any other call, and then does nothing.
  void prepare();

  [[nodiscard]] Client& client() { return client_; }
  /// Names for SQL.
  [[nodiscard]] std::string table(KeyOrder order) const { return qualified(name_of(order)); }
  /// Each server's own share of `table`, which has all of a sensor's cells or none.
  [[nodiscard]] std::string shard(KeyOrder order) const { return qualified(shard_of(name_of(order))); }
  [[nodiscard]] std::string catalog() const { return qualified("catalog"); }

  /// Returns when the quorum has all of it, and reads see it. After a failure any part may be there.
  void insert(const InsertBatch& insert_batch);
  /// Has the servers drop, in their own time, the stored cells that meet any of `conditions`.
  void purge(std::span<const std::string> conditions, const std::stop_token& stop);
  /// Waits for purges, and on a single server merges each stored table.
  void merge();
  /// The bytes that a cell takes on one server's disk, on average.
  [[nodiscard]] double cell_bytes(KeyOrder order);

 private:
  [[nodiscard]] std::string qualified(std::string_view name) const;
  /// The name of the table that holds a server's own share.
  [[nodiscard]] std::string shard_of(std::string_view name) const;
  [[nodiscard]] std::string on_cluster() const;
  void create(std::string_view name, std::string_view columns, std::string_view keys, std::string_view shard_key);
  [[nodiscard]] Parameters choose_insert_settings();
  [[nodiscard]] uint64_t choose_quorum();

  ClickHouseOptions options_;
  Client client_;
  std::mutex prepare_mutex_;
  std::atomic<bool> is_prepared_ = false;
  Parameters insert_settings_;
  std::optional<Replicas> replicas_;  ///< If a shard has more of them than the quorum.
};

}  // namespace weft::clickhouse
