#pragma once

#include <functional>

#include "store/clickhouse/catalog/catalog_table.hpp"
#include "store/view/clock.hpp"

namespace weft::clickhouse {

/// The catalog that all daemons share: a table of entries, and this daemon's mirror of it. Each run of a daemon is an
/// origin, and numbers its entries, so that a reader can ask for just those that it lacks. Thread-safe.
class SharedCatalog {
 public:
  struct Admitted {
    std::vector<RefusedRow> refused;
    std::vector<std::string> keys;  ///< By the batch's table slots.
  };

  /// `owed_since` is the time of the oldest write that this daemon may have yet to insert.
  SharedCatalog(Database& database, MemoryPool& pool, const Limits& limits, Time owed_since);

  /// Brings in every entry that was inserted before the call. Concurrent calls share a query.
  void refresh();
  /// Whether a refresh has succeeded since the start, and since `forget`.
  [[nodiscard]] bool is_loaded() const { return !is_stale_; }

  /// Calls `look` with the mirror, locked.
  template <typename Look>
  auto inspect(Look look) const {
    const std::lock_guard guard(mutex_);
    return look(std::as_const(*mirror_));
  }
  /// The same, to change what only this daemon knows.
  template <typename Change>
  auto change(Change change) {
    const std::lock_guard guard(mutex_);
    return change(*mirror_);
  }
  /// Spares a mirror that is built anew from checking old retirements again.
  void note_retirements_checked();
  /// Whether, since the last call, a snapshot may have replaced retirements that this daemon had yet to check.
  [[nodiscard]] bool take_missed_retirements() { return has_missed_retirements_.exchange(false); }
  /// Refreshes first. Throws Fault::NotFound.
  [[nodiscard]] KnownTable table(const TableName& name);

  /// As `Mirror::admit`. The mirror then knows the new names: `changes` must be published, or `forget` called.
  Admitted admit(const Batch& batch, ByteWriter& changes);
  /// Has the next refresh build the mirror anew.
  void forget() { is_stale_ = true; }
  /// Gives `changes` to `insert_batch` as this origin's next entry, then calls `keep`. If that throws, the number is
  /// not used. For one thread.
  void publish(std::string_view changes, Version version, InsertBatch& insert_batch, const std::function<void()>& keep);

  /// Higher than all that this daemon has given or seen.
  [[nodiscard]] Version next_version();
  [[nodiscard]] RetentionClock& retention_clock() { return retention_clock_; }
  [[nodiscard]] size_t capacity_bytes() const { return pool_.capacity_bytes(); }

 private:
  void catch_up();
  void load_anew();

  Database& database_;
  MemoryPool& pool_;
  Limits limits_;
  uint64_t origin_;
  uint64_t published_ = 0;
  RetentionClock retention_clock_;

  std::mutex refresh_mutex_;
  CatalogReader reader_{database_};
  std::atomic<uint64_t> refreshes_begun_ = 0;
  std::atomic<uint64_t> last_refresh_ = 0;  ///< The number of the last one that succeeded.
  std::optional<Error> last_failure_;
  std::atomic<bool> is_stale_ = true;
  std::atomic<bool> has_missed_retirements_ = false;

  mutable std::mutex mutex_;
  Version check_from_;
  std::unique_ptr<Mirror> mirror_;
  Version newest_version_ = 0;
};

}  // namespace weft::clickhouse
