#pragma once

#include "store/local/upkeep/name_collector.hpp"

namespace weft {

/// Puts lasting summaries in the place of a table's expired readings, in one change of the manifest.
/// Calls must not overlap each other or any change to the table's tombstones or settings: `Eraser` sees to that.
class LastingSummaries {
 public:
  LastingSummaries(StoreState& state, Catalog& catalog, Sequencer& sequencer, Rewriter& rewriter, NameCollector& names,
                   ViewMaker views, Limits limits)
      : state_(state),
        catalog_(catalog),
        sequencer_(sequencer),
        rewriter_(rewriter),
        names_(names),
        views_(views),
        limits_(limits) {}

  /// If it fails it may yet have done the older part.
  void replace_expired(TableId table, const std::stop_token& stop);
  /// As `Store::write_summaries`.
  void import(const Batch& batch);

 private:
  /// A snapshot to which no write will add anything before `end`, and which has all of that flushed.
  std::optional<Snapshot> closed_snapshot(TableId table, Time end);
  void replace_until(const LocalView& view, Time end, const std::stop_token& stop);
  /// Publishes the rows that `write` adds, and has the table's readings start after them.
  void publish(const LocalView& view, const std::function<void(SegmentWriter&)>& write);
  void set_catalog_settings(TableId table, std::shared_ptr<const TableSettings> settings);
  void add_names(const TableName& name, const Batch& batch);

  StoreState& state_;
  Catalog& catalog_;
  Sequencer& sequencer_;
  Rewriter& rewriter_;
  NameCollector& names_;
  ViewMaker views_;
  Limits limits_;
};

/// The time before which readings are due to be replaced at `now`. It moves on an hour at a time, or a summary at a
/// time if the retention is under a day.
Time summaries_due_until(const TableSettings& settings, Time now);

}  // namespace weft
