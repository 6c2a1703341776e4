#pragma once

#include "store/clickhouse/client.hpp"
#include "store/disk/bytes.hpp"
#include "store/table_view.hpp"

namespace weft::clickhouse {

/// Of two writes the higher wins: the clock in microseconds, then 12 bits that tell daemons apart.
using Version = uint64_t;

/// A cell's columns after `tbl`, in the order of `Parcel::add_cell`, less the version.
constexpr std::string_view kCellColumns = "sensor, col, time, kind, num, bits, str";

/// What is inserted together, as RowBinary.
struct Parcel {
  ByteWriter entries;  ///< For `catalog`.
  ByteWriter cells;    ///< For both stored tables.

  /// `table` is as `SharedCatalog` names it. A null value deletes the cell.
  void add_cell(std::string_view table, std::string_view sensor, std::string_view column, Time time, const Value& value,
                Version version);
  [[nodiscard]] size_t size_bytes() const { return entries.size() + cells.size(); }
};

/// Weft's tables in ClickHouse. Thread-safe.
class Database {
 public:
  explicit Database(const ClickHouseOptions& options) : options_(options), client_(options) {}

  /// Creates what is missing. It must succeed once before any other call, and then does nothing.
  void prepare();

  [[nodiscard]] Client& client() { return client_; }
  /// Names for SQL.
  [[nodiscard]] std::string table(KeyOrder order) const { return qualified(name_of(order)); }
  [[nodiscard]] std::string catalog() const { return qualified("catalog"); }

  /// Returns when the quorum has all of it. After a failure any part may be there.
  void insert(const Parcel& parcel);
  /// Has the servers drop, in their own time, the stored cells that meet `condition`.
  void purge(std::string_view condition);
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

  ClickHouseOptions options_;
  Client client_;
  std::mutex prepare_mutex_;
  std::atomic<bool> is_prepared_ = false;
  Parameters insert_settings_;
};

}  // namespace weft::clickhouse
