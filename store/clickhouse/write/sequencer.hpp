#pragma once

#include <thread>

#include "store/clickhouse/write/inserter.hpp"
#include "store/upkeep/commit_queue.hpp"

namespace weft::clickhouse {

/// Orders this daemon's writes: admits them, gives them versions, logs them, and hands them to the inserter. Those that
/// come together share a sync and an insert. Thread-safe.
class Sequencer {
 public:
  /// When a write is complete.
  enum class Until { Logged, Inserted };

  Sequencer(SharedCatalog& catalog, Outbox& outbox, Inserter& inserter, size_t insert_bytes);
  /// Hands on the writes that wait.
  ~Sequencer();

  /// As `Store::write`.
  void write(const Batch& batch, Until until, Store::WriteCompletion done);
  /// Returns once a change to the catalog is inserted. Every later write here is held to it.
  void publish(std::string_view changes);
  /// Returns once the rows are inserted.
  void insert(const InsertBatch& rows);

 private:
  struct Request {
    const Batch* batch = nullptr;
    std::string_view changes;
    const InsertBatch* rows = nullptr;
    Until until = Until::Inserted;
    std::shared_ptr<Receipt> receipt;
  };

  void submit_and_wait(Request request);
  void run();
  void serve(std::span<const Request> group);
  void add_batch(const Request& request);
  void commit();

  SharedCatalog& catalog_;
  Outbox& outbox_;
  Inserter& inserter_;
  size_t insert_bytes_;
  InsertBatch insert_batch_;  ///< These four are of the commit under way.
  ByteWriter changes_;
  Version changes_version_ = 0;
  Receipts receipts_;

  CommitQueue<Request> queue_;
  std::thread thread_;
};

}  // namespace weft::clickhouse
