#pragma once

#include <condition_variable>
#include <thread>

#include "store/clickhouse/catalog/shared_catalog.hpp"
#include "store/clickhouse/write/outbox.hpp"
#include "store/store.hpp"

namespace weft::clickhouse {

/// Completes a write once nobody holds it: that is, when all the batches with a part of it are settled.
class Receipt {
 public:
  explicit Receipt(Store::WriteCompletion done) : done_(std::move(done)) {}
  ~Receipt() { done_(failure_ ? WriteResult{failure_, {}} : WriteResult{std::nullopt, std::move(refused)}); }
  /// Thread-safe.
  void fail(const Error& error) {
    std::call_once(failed_, [&] { failure_ = error; });
  }

  std::vector<RefusedRow> refused;

 private:
  Store::WriteCompletion done_;
  std::once_flag failed_;
  std::optional<Error> failure_;
};

using Receipts = std::vector<std::shared_ptr<Receipt>>;

/// Inserts logged batches, as many at once as have gathered, and sends again from the log what ClickHouse is owed.
/// Versions make the order of arrival immaterial. Thread-safe.
class Inserter {
 public:
  /// About `insert_bytes` may wait while as many are being inserted.
  Inserter(Database& database, SharedCatalog& catalog, Outbox& outbox, size_t insert_bytes);
  /// Settles the batches that wait.
  ~Inserter();

  /// Blocks while the queue is full. During a problem the batch is left to the log, and the receipts fail.
  void send(const InsertBatch& insert_batch, uint64_t file, Receipts receipts);
  /// Returns when the batches sent so far are settled.
  void wait_for_sent();
  /// Also waits until nothing is owed. Throws the problem, if there is one.
  void flush();
  /// To be called when the outbox has come to owe more.
  void wake();

  /// Why ClickHouse is taken to be down, from a failure until the next success.
  [[nodiscard]] std::optional<Error> problem() const;
  void report(const Error& error);
  [[nodiscard]] uint64_t inserts() const { return inserts_; }

 private:
  struct Load {
    InsertBatch insert_batch;
    std::vector<uint64_t> files;
    Receipts receipts;
  };

  void run();
  void insert(InsertBatch& insert_batch);
  void deliver_waiting();
  void redeliver(uint64_t file);
  void recover();

  Database& database_;
  SharedCatalog& catalog_;
  Outbox& outbox_;
  size_t insert_bytes_;
  /// This daemon counts on its entries from the moment that it logs them, so they go with each insert until one works.
  std::string undelivered_entries_;
  InsertBatch spare_;  ///< Empty. Its memory is used again, as fresh pages cost more than filling them.
  std::atomic<uint64_t> inserts_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Load waiting_;
  uint64_t sent_ = 0;
  uint64_t settled_ = 0;
  bool may_owe_ = true;
  bool is_stopping_ = false;
  std::optional<Error> problem_;
  std::thread thread_;
};

}  // namespace weft::clickhouse
