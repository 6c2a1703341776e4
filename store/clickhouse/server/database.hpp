#pragma once

#include <future>

#include "store/clickhouse/server/insert_batch.hpp"
#include "store/clickhouse/server/schema.hpp"
#include "store/table_view.hpp"

namespace weft::clickhouse {

class Cluster;
struct Insert;

/// Weft's tables in ClickHouse, on a single server or on a cluster. Thread-safe.
class Database {
 public:
  explicit Database(const ClickHouseOptions& options);
  ~Database();

  [[nodiscard]] const ClickHouseOptions& options() const { return options_; }
  /// Names for SQL, of a shard's own tables. A shard has all of a sensor's cells or none.
  [[nodiscard]] std::string table(KeyOrder order) const { return local_table(options_, name_of(order)); }
  [[nodiscard]] std::string catalog() const { return local_table(options_, "catalog"); }
  [[nodiscard]] std::string series() const { return local_table(options_, "series"); }

  /// Later selects see every insert that any daemon finished before this call. It must succeed once before them.
  void find_current_replicas();
  /// Runs what follows the word SELECT on each shard.
  Rows select(std::string_view query, const std::stop_token& stop = {}, Sorting sorting = {});
  /// The sum of the UInt64 that `query` gives on each shard.
  uint64_t select_number(std::string_view query, const std::stop_token& stop = {});
  /// Returns when a quorum of each shard has its rows. After a failure any part may be there.
  void insert(const InsertBatch& insert_batch);
  /// For rows that only spare later work. It waits a second at most, and may drop them.
  void insert_if_quick(InsertBatch insert_batch);
  /// Has every replica delete, in its own time, the rows of a table that meet a condition. Some may be down.
  void delete_rows(std::string_view table, std::string_view condition);
  /// Every replica of every shard, or the single server. None if any is down, or far behind.
  [[nodiscard]] std::vector<Client*> all_servers_if_in_step();
  /// Runs on any one server.
  void execute(std::string_view statement, std::optional<std::chrono::milliseconds> patience = {}) {
    client_.execute(statement, patience);
  }

  [[nodiscard]] auto start_times(const std::stop_token& stop) { return client_.start_times(stop); }
  /// The bytes that a cell takes on one replica's disk, on average.
  [[nodiscard]] double cell_bytes(KeyOrder order);
  /// Names the replicas that are down or far behind.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  /// Creates what is missing. Once it has succeeded it does nothing.
  void prepare();
  void insert_into(size_t shard, const InsertBatch& insert_batch);
  void send(size_t shard, std::span<const Insert> inserts);

  ClickHouseOptions options_;
  Client client_;
  std::mutex prepare_mutex_;
  std::atomic<bool> is_prepared_ = false;
  std::mutex fill_mutex_;
  std::atomic<bool> is_series_filled_ = false;
  Parameters insert_settings_;
  std::unique_ptr<Cluster> cluster_;  ///< Null for a single server.
  std::mutex optional_mutex_;
  std::future<void> optional_insert_;
};

}  // namespace weft::clickhouse
