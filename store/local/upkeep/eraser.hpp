#pragma once

#include "store/local/upkeep/lasting_summaries.hpp"

namespace weft {

/// Hides a selection.
Tombstone tombstone_for(const Selection& selection, const TableState& table);
/// The table's settings, with more deleted cells counted in them.
std::shared_ptr<const StoredSettings> counting_deleted(const TableCatalog& table, uint64_t cells);

/// Makes tombstones: for deletes, and for what retention and version limits hide, so that it never returns.
/// Tombstones cover flushed cells only, so a call that bears on others flushes first. Thread-safe; changes run one at
/// a time.
class Eraser {
 public:
  struct Views {
    ViewMaker for_requests;
    ViewMaker for_upkeep;
  };

  /// Stored tombstones may take about `tombstone_bytes` of memory. Past that, they are applied before more are added.
  Eraser(StoreState& state, Catalog& catalog, Sequencer& sequencer, Rewriter& rewriter, Compactor& compactor,
         NameCollector& names, LastingSummaries& summaries, Views views, size_t tombstone_bytes)
      : state_(state),
        catalog_(catalog),
        sequencer_(sequencer),
        rewriter_(rewriter),
        compactor_(compactor),
        names_(names),
        summaries_(summaries),
        views_(views),
        tombstone_bytes_(tombstone_bytes) {}

  /// As `Store::erase`.
  uint64_t erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run);
  /// As `Store::configure`.
  uint64_t configure(const TableName& name, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive);
  /// Covers the flushed versions that are past their family's limit. False if it would have to wait for a delete.
  bool try_to_trim_versions(TableId table, const std::stop_token& stop);
  /// These two are those of `LastingSummaries`, in their turn. The first is false if it would have to wait for that.
  bool try_to_summarize(TableId table, const std::stop_token& stop);
  void import_summaries(const Batch& batch);
  /// Covers all that has expired, and then lets the retention clock follow a system clock that was set back.
  void follow_clock_back();

  // For another that makes tombstones.
  /// While it is held, no tombstone or setting changes.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(mutex_); }
  void make_room_for(const Tombstones& tombstones);
  /// Retires what a change has emptied. If that fails, views still see it so, and upkeep tries again.
  void try_to_retire(TableId table);

 private:
  class TombstoneBatch;

  /// Calls `use` with a view of the snapshot. If some of its segments cannot be read, tries again without them.
  static void with_readable(Snapshot snapshot, const ViewMaker& views,
                            const std::function<void(const LocalView&)>& use);
  uint64_t erase_flushed(const Snapshot& snapshot, const Deletion& deletion);
  /// Puts those sensors in doubt, or without a list all.
  void doubt(TableId table, const std::optional<std::vector<SensorId>>& sensors);

  StoreState& state_;
  Catalog& catalog_;
  Sequencer& sequencer_;
  Rewriter& rewriter_;
  Compactor& compactor_;
  NameCollector& names_;
  LastingSummaries& summaries_;
  Views views_;
  size_t tombstone_bytes_;
  std::mutex mutex_;
};

}  // namespace weft
