#pragma once

#include <mutex>

#include "store/local/write/sequencer.hpp"

namespace weft {

/// Makes tombstones: for deletes, and for what retention and version limits hide, so that it never returns.
/// Tombstones cover flushed cells only, so each call flushes first. Thread-safe; calls run one at a time.
class Eraser {
 public:
  Eraser(Contents& contents, Sequencer& sequencer) : contents_(contents), sequencer_(sequencer) {}

  /// As `Store::erase`.
  uint64_t erase(const std::shared_ptr<const TableCatalog>& table,
                 const std::function<Deletion(const TableView&)>& choose, bool dry_run);
  /// As `Store::configure`.
  void configure(const TableName& name, const std::function<void(TableSettings&)>& change);
  /// Covers the flushed versions that are past their family's limit.
  void trim_versions(const std::shared_ptr<const TableCatalog>& table, const std::stop_token& stop);

  /// No merge may join cells from before and after a delete's snapshot, so merges are planned under this lock.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(mutex_); }

 private:
  [[nodiscard]] std::shared_ptr<LocalView> flushed_view(const std::shared_ptr<const TableCatalog>& table);
  void publish(const LocalView& view, const Tombstones& tombstones);
  void cover_hidden(const std::shared_ptr<const TableCatalog>& table);

  Contents& contents_;
  Sequencer& sequencer_;
  std::mutex mutex_;
};

}  // namespace weft
