#include "store/local/upkeep/eraser.hpp"

#include <spdlog/spdlog.h>

#include "store/view/deletion_rules.hpp"
#include "store/view/summary_rules.hpp"

namespace weft {
namespace {

/// How far past their share of memory tombstones may grow while they cannot be applied.
constexpr size_t kTombstoneOverdraft = 3;
constexpr size_t kSpansAtOnce = 8192;

/// Adds a span for each stretch of a sensor's rows that pass. A step holds all of a sensor's rows between its first
/// and its last, so a span covers no others.
void add_passing(const Chunk& chunk, std::span<const uint8_t> passing, const Selection& selection, Tombstone& to) {
  for (size_t row = 0; row < chunk.size(); ++row) {
    if (passing[row] == 0) continue;
    const size_t first = row;
    while (row + 1 < chunk.size() && passing[row + 1] != 0 && chunk.sensors[row + 1] == chunk.sensors[first]) ++row;
    to.add(selection.sensors[chunk.sensors[first]], {chunk.times[first], chunk.times[row]});
  }
}

void hand_over(Tombstone tombstone, const TakeTombstones& take) {
  tombstone.sort_spans();
  take({std::make_shared<Tombstone>(std::move(tombstone))});
}

/// Counts the cells of the rows that pass a deletion's filters, and resolves those to fixed keys.
uint64_t resolve_filters(const LocalView& view, const Deletion& deletion, const TakeTombstones& take) {
  const Selection& selection = deletion.selection;
  Tombstone found{.columns = selection.columns};
  const uint64_t cells =
      for_each_deleted_row(view, deletion, [&](const Chunk& chunk, std::span<const uint8_t> passing) {
        add_passing(chunk, passing, selection, found);
        if (found.spans.size() >= kSpansAtOnce) hand_over(std::exchange(found, {.columns = selection.columns}), take);
      });
  if (!found.spans.empty()) hand_over(std::move(found), take);
  return cells;
}

/// Nothing, if they cover every sensor.
std::optional<std::vector<SensorId>> sensors_under(const Tombstones& tombstones) {
  std::vector<SensorId> sensors;
  for (const auto& tombstone : tombstones) {
    if (tombstone->spans.empty()) return std::nullopt;
    for (const Tombstone::Span& span : tombstone->spans) {
      if (sensors.empty() || sensors.back() != span.sensor) sensors.push_back(span.sensor);
    }
  }
  return sensors;
}

bool has_expired_unflushed(const LocalView& view) {
  return std::ranges::any_of(all_expired(view, view.settings()), [&](const auto& tombstone) {
    return tombstone->times.overlaps(view.snapshot().unflushed_times());
  });
}

}  // namespace

Tombstone tombstone_for(const Selection& selection, const TableState& table) {
  Tombstone tombstone{.columns = selection.columns};
  if (selection.sensors.size() == table.sensor_count()) {
    tombstone.times = selection.times;
  } else {
    for (const SensorId sensor : selection.sensors) tombstone.add(sensor, selection.times);
  }
  return tombstone;
}

std::shared_ptr<const StoredSettings> counting_deleted(const TableCatalog& table, uint64_t cells) {
  StoredSettings stored{table.name(), *table.settings()};
  stored.settings.deleted_cells += cells;
  return std::make_shared<StoredSettings>(std::move(stored));
}

/// Tombstones over one snapshot's flushed cells. They are published in one step, unless they outgrow their memory.
class Eraser::TombstoneBatch {
 public:
  enum class Effect { MayEmptySensors, MayEmptyAnySensor, LeavesNewestCells };

  TombstoneBatch(Eraser& eraser, const Snapshot& snapshot, Effect effect)
      : eraser_(eraser), table_(snapshot.table()), generation_(snapshot.generation), effect_(effect) {}

  void operator()(const Tombstones& more) {
    if (bytes_ > eraser_.tombstone_bytes_ / 2) publish();
    waiting_.insert(waiting_.end(), more.begin(), more.end());
    bytes_ += size_bytes(more);
  }

  /// With `settings`, those take effect in the same step.
  void publish(const std::shared_ptr<const StoredSettings>& settings = nullptr) {
    if (waiting_.empty() && !settings) return;
    eraser_.make_room_for(waiting_);
    const auto paused = eraser_.names_.pause();
    eraser_.state_.publish([&](Manifest& manifest) {
      TableContents& table = manifest.change(table_);
      for (const auto& tombstone : waiting_) table.add(*tombstone, generation_);
      if (effect_ != Effect::LeavesNewestCells) table.has_names_in_doubt = true;
      if (!settings) return;
      table.settings = settings;
      ++table.deletes;
    });
    if (effect_ == Effect::MayEmptySensors) eraser_.doubt(table_, sensors_under(waiting_));
    if (effect_ == Effect::MayEmptyAnySensor) eraser_.doubt(table_, std::nullopt);
    waiting_.clear();
    bytes_ = 0;
    if (!settings) return;
    eraser_.sequencer_.run_task([&] {
      if (const auto table = eraser_.catalog_.find(table_))
        Catalog::set_settings(*table, {settings, &settings->settings});
    });
  }

 private:
  Eraser& eraser_;
  TableId table_;
  uint64_t generation_;
  Effect effect_;
  Tombstones waiting_;
  size_t bytes_ = 0;
};

void Eraser::doubt(TableId table, const std::optional<std::vector<SensorId>>& sensors) {
  sequencer_.run_task([&] {
    if (const auto names = catalog_.find(table)) Catalog::doubt(*names, sensors ? *sensors : names->sensors().ids());
  });
}

void Eraser::try_to_retire(TableId table) {
  if (const auto failure = failure_of([&] { names_.retire(table, {}); })) spdlog::debug("{}", failure->what());
}

void Eraser::make_room_for(const Tombstones& tombstones) {
  const auto stored_bytes = [this](TableId table) {
    return size_bytes(state_.manifest()->contents_of(table)->tombstones);
  };
  const auto is_over = [&](size_t most_bytes) {
    size_t bytes = 0;
    for (const TableId table : state_.manifest()->table_ids()) bytes += stored_bytes(table);
    return !tombstones.empty() && bytes > 0 && bytes + size_bytes(tombstones) > most_bytes;
  };
  if (!is_over(tombstone_bytes_)) return;
  std::optional<Error> failure;
  for (const TableId table : state_.manifest()->table_ids()) {
    if (stored_bytes(table) == 0) continue;
    if (auto failed = failure_of([&] { rewriter_.apply_tombstones(table); })) failure = std::move(failed);
  }
  if (failure && is_over(kTombstoneOverdraft * tombstone_bytes_)) {
    fail(Fault::Unavailable, "earlier deletes have to be applied first, and that failed: {}", failure->what());
  }
}

void Eraser::with_readable(Snapshot snapshot, const ViewMaker& views,
                           const std::function<void(const LocalView&)>& use) {
  while (true) {
    try {
      return use(*views(snapshot));
    } catch (const Error&) {
      const auto readable = std::make_shared<TableContents>(*snapshot.contents);
      if (std::erase_if(readable->segments, [](const auto& segment) { return segment->is_unreadable(); }) == 0) throw;
      snapshot.contents = readable;
    }
  }
}

uint64_t Eraser::erase_flushed(const Snapshot& snapshot, const Deletion& deletion) {
  const Selection& selection = deletion.selection;
  const bool is_filtered = !deletion.filters.empty();
  uint64_t cells = 0;
  TombstoneBatch batch(*this, snapshot, TombstoneBatch::Effect::MayEmptySensors);
  with_readable(snapshot.flushed_only(), views_.for_requests, [&](const LocalView& view) {
    if (!is_filtered) cells = count_deleted(view, deletion);
    const bool is_whole = view.snapshot().contents == snapshot.contents;
    if (!is_filtered && cells == 0 && is_whole) return;
    for_each_surplus(view, view.settings(), selection, {}, std::ref(batch));  // Or they would move up into the gap.
    if (!is_filtered) hand_over(tombstone_for(selection, *snapshot.catalog.state), std::ref(batch));
  });
  // Rows that cannot be read cannot be tested either, so here damage is an error.
  if (is_filtered) cells = resolve_filters(*views_.for_requests(snapshot.flushed_only()), deletion, std::ref(batch));
  batch.publish(cells > 0 ? counting_deleted(*snapshot.catalog.table, cells) : nullptr);
  return cells;
}

uint64_t Eraser::erase(const TableName& name, const std::function<Deletion(const TableView&)>& choose, bool dry_run) {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (!dry_run) lock.lock();
  std::optional<Snapshot> snapshot;
  Deletion deletion;
  const auto look = [&] {
    snapshot = state_.snapshot(name);
    deletion = choose(*views_.for_requests(*snapshot));
    with_readable(*snapshot, views_.for_requests,
                  [&](const LocalView& view) { check_deletion_of_summaries(view, deletion); });
  };
  const auto count_all = [&] {
    uint64_t cells = 0;
    with_readable(*snapshot, views_.for_requests,
                  [&](const LocalView& view) { cells = count_deleted(view, deletion); });
    return cells;
  };
  if (dry_run) {
    look();
    return count_all();
  }

  const auto separated = compactor_.separate_later_flushes();
  look();
  const TableId table = snapshot->table();
  const bool has_version_limits = has_version_limit(*snapshot->catalog.state->settings());
  if (deletion.selection.sensors.empty() || deletion.selection.columns.empty()) return 0;
  std::optional<uint64_t> counted;
  if (snapshot->unflushed_times().overlaps(has_version_limits ? TimeRange{} : deletion.selection.times)) {
    if (const std::optional<Error> failure = failure_of([this] { sequencer_.flush(); })) {
      // The flushed part may be what makes room for the flush. But deleting a part could change which rows pass a
      // filter, or which versions are the newest.
      if (!deletion.filters.empty() || has_version_limits) throw Error(*failure);
      counted = count_all();
      erase_flushed(*snapshot, deletion);
      snapshot.reset();
      static_cast<void>(failure_of([&] { rewriter_.apply_tombstones(table); }));
      sequencer_.flush();
    }
    look();
  }
  const uint64_t cells = erase_flushed(*snapshot, deletion);
  snapshot.reset();
  try_to_retire(table);
  return counted.value_or(cells);
}

uint64_t Eraser::configure(const TableName& name, const std::function<void(TableSettings&)>& change,
                           IfDestructive if_destructive) {
  const std::lock_guard guard(mutex_);
  const auto separated = compactor_.separate_later_flushes();
  std::shared_ptr<TableCatalog> table = catalog_.find(name);
  const TableSettings before = table ? state_.snapshot(name).settings() : TableSettings{};
  const auto stored = std::make_shared<StoredSettings>(StoredSettings{name, before});
  const TableSettings& after = stored->settings;
  change(stored->settings);
  if (after.summary) stored->settings.summary->until = first_reading_time(before);
  catalog_.check_settings(table.get(), after);
  check_summary_settings(before, after, table && !state_.snapshot(name).lasting_summaries().contents->segments.empty());

  uint64_t hidden = 0;
  if (table) {
    with_readable(state_.snapshot(name), views_.for_requests,
                  [&](const LocalView& view) { hidden = count_or_refuse(view, after, if_destructive); });
  }
  if (if_destructive == IfDestructive::OnlyCount) return hidden;
  // Even for a table that exists there may be something to log: a call that failed may have left it in memory alone.
  if (!table || !state_.manifest()->tables.contains(table->id())) {
    sequencer_.change_catalog([&](Catalog& catalog) {
      if (!catalog.find(name)) catalog.add_table(name);
    });
  }
  table.reset();
  if (after == before) return 0;

  const bool loosens = is_looser(after, before);
  const bool changes_retention = differ_in_retention(before, after);
  if (loosens && (has_version_limit(before) || has_expired_unflushed(*views_.for_requests(state_.snapshot(name)))))
    sequencer_.flush();
  const Snapshot snapshot = state_.snapshot(name).flushed_only();
  TombstoneBatch batch(
      *this, snapshot,
      changes_retention ? TombstoneBatch::Effect::MayEmptyAnySensor : TombstoneBatch::Effect::LeavesNewestCells);
  with_readable(snapshot, views_.for_requests, [&](const LocalView& view) {
    keep_hidden(view, before, after, std::ref(batch));
    // What the new settings hide is given back without waiting for more to expire.
    if (changes_retention) batch(all_expired(view, after));
  });
  batch.publish(stored);
  // Upkeep tries again, and tells /health.
  if (const auto failure = failure_of([&] { summaries_.replace_expired(snapshot.table(), {}); }))
    spdlog::warn("{}", failure->what());
  if (changes_retention) try_to_retire(snapshot.table());
  return 0;
}

bool Eraser::try_to_trim_versions(TableId table, const std::stop_token& stop) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  const auto separated = compactor_.separate_later_flushes();
  const std::optional<Snapshot> snapshot = state_.snapshot(table);
  if (!snapshot) return true;
  TombstoneBatch batch(*this, *snapshot, TombstoneBatch::Effect::LeavesNewestCells);
  with_readable(snapshot->flushed_only(), views_.for_upkeep, [&](const LocalView& view) {
    for_each_surplus(view, view.settings(), view.everything(), stop, std::ref(batch));
  });
  batch.publish();
  return true;
}

bool Eraser::try_to_summarize(TableId table, const std::stop_token& stop) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) summaries_.replace_expired(table, stop);
  return lock.owns_lock();
}

void Eraser::import_summaries(const Batch& batch) {
  const std::lock_guard guard(mutex_);
  summaries_.import(batch);
}

void Eraser::follow_clock_back() {
  const std::lock_guard guard(mutex_);
  const auto separated = compactor_.separate_later_flushes();
  const auto views_of_expiring_tables = [this] {
    std::vector<std::shared_ptr<LocalView>> views;
    for (const auto& table : catalog_.tables()) {
      if (!has_retention(*table->settings())) continue;
      if (auto snapshot = state_.snapshot(table->id())) views.push_back(views_.for_upkeep(std::move(*snapshot)));
    }
    return views;
  };
  if (std::ranges::any_of(views_of_expiring_tables(), [](const auto& view) { return has_expired_unflushed(*view); }))
    sequencer_.flush();

  const auto views = views_of_expiring_tables();
  const auto paused = names_.pause();
  for (const auto& view : views) doubt(view->snapshot().table(), std::nullopt);
  state_.publish_clock_set_back([&](Manifest& manifest) {
    for (const auto& view : views) {
      TableContents& table = manifest.change(view->snapshot().table());
      for (const auto& expired : all_expired(*view, view->settings())) table.add(*expired, view->snapshot().generation);
      table.has_names_in_doubt = true;
    }
  });
}

}  // namespace weft
