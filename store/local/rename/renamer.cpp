#include "store/local/rename/renamer.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

uint64_t count(const LocalView& view, const Selection& selection) {
  if (selection.sensors.empty()) return 0;
  return count_summarized_cells(view, selection) +
         count_cells(view, selection, hidden_cells(view, view.settings(), selection, {}));
}

/// Gives the new name what was set on the old one, unless it has its own. Doing so twice changes nothing.
void hand_on_labels(Catalog& catalog, const TableCatalog& table, const UnfinishedRename& rename) {
  if (rename.kind != UnfinishedRename::Kind::Sensor) {
    const Units& units = table.state_as_writer().units();
    const auto old = units.find(rename.from);
    if (old == units.end()) return;
    if (!units.contains(rename.to)) catalog.set_unit(table, rename.to, old->second);
    if (rename.kind == UnfinishedRename::Kind::Column) catalog.set_unit(table, rename.from, "");
    return;
  }
  const std::optional<SensorId> from = table.sensors().find_as_writer(rename.from);
  const std::optional<SensorId> to = table.sensors().find_as_writer(rename.to);
  if (!from || !to || table.state_as_writer().is_retired(*to)) return;
  const std::vector<Attribute> own = table.attributes().of(*to, table.state_as_writer());
  const std::span<const Attribute> labels = table.state_as_writer().labels(*from);
  for (const Attribute& label : std::vector(labels.begin(), labels.end())) {
    if (std::ranges::count(own, label.name, &Attribute::name) == 0)
      catalog.change_attribute(table, *to, {label.name, label.value});
  }
}

}  // namespace

Renamer::Renamer(StoreState& state, Catalog& catalog, Sequencer& sequencer, Compactor& compactor, NameCollector& names,
                 Eraser& eraser, CopyResources resources, Limits limits)
    : state_(state),
      catalog_(catalog),
      sequencer_(sequencer),
      compactor_(compactor),
      names_(names),
      eraser_(eraser),
      resources_(std::move(resources)),
      limits_(limits) {
  for (const auto manifest = state_.manifest(); const auto& [table, contents] : manifest->tables) {
    if (!contents->rename) continue;
    sequencer_.run_task([&] {
      if (const auto found = catalog_.find(table)) hand_on_labels(catalog_, *found, *contents->rename);
    });
    try_to_finish(table);
  }
}

uint64_t Renamer::rename(const TableName& name, const ChooseRenaming& choose, bool dry_run) {
  std::shared_ptr<const LocalView> view;
  const auto plan = [&](Snapshot snapshot) {
    view = resources_.views(std::move(snapshot));
    return RenamePlan(*view, choose(*view));
  };
  if (dry_run) {
    const Selection source = plan(state_.snapshot(name)).source;
    return count(*view, source);
  }

  const auto turn = eraser_.pause();
  const auto separated = compactor_.separate_later_flushes();
  // This first look refuses a mistake before it costs a flush.
  const Selection source = plan(state_.snapshot(name)).source;
  const TableId table = view->snapshot().table();
  const bool has_unflushed = !view->snapshot().unflushed_times().empty();
  const Tombstones needed{std::make_shared<Tombstone>(tombstone_for(source, *view->catalog().state))};
  view.reset();
  eraser_.make_room_for(needed);
  finish(table);
  if (has_unflushed) sequencer_.flush();

  uint64_t cells = 0;
  const std::optional<Error> failure = failure_of([&] {
    const auto paused = names_.pause();  // Or the new name would be retired for having no cells yet.
    const RenamePlan flushed = plan(state_.snapshot(name).flushed_only());
    cells = move(*view, flushed);
  });
  view.reset();
  try_to_finish(table);
  if (failure) throw Error(*failure);
  return cells;
}

uint64_t Renamer::move(const LocalView& view, const RenamePlan& plan) {
  const uint64_t cells = count(view, plan.source);
  if (cells == 0) return 0;
  const RenamedCopy copy{plan.source, add_names(view, plan), plan.has_readings_already};
  SegmentWriter writer(resources_.files, state_.next_file(), resources_.reserve.segment_bytes(), Effort::Thorough);
  const std::vector<Segment> copies = write_renamed_copy(view, copy, resources_, writer);
  writer.finish();
  resources_.files->folder().sync();
  sequencer_.run_task([&] { publish(view, plan, copies, cells); });
  writer.keep();
  return cells;
}

Selection Renamer::add_names(const LocalView& view, const RenamePlan& plan) {
  Selection to = plan.source;
  const std::string& name = plan.names.to;
  sequencer_.change_catalog([&](Catalog& catalog) {
    const std::shared_ptr<TableCatalog> table = catalog.find(view.snapshot().table());
    if (!table) fail(Fault::NotFound, "the table has just been dropped");
    const auto require_room = [&] {
      if (!catalog.has_room()) fail(Fault::TooLarge, "{}; raise `memory`", kNoRoomForNames);
    };
    if (plan.is_of_sensor()) {
      const std::optional<SensorId> known = table->sensors().find_as_writer(name);
      if (!known) require_room();
      to.sensors = {known ? *known : catalog.add_sensor(*table, name)};
    } else if (const std::optional<ColumnId> known = table->columns().find_as_writer(name)) {
      to.columns = {*known};
    } else {
      if (table->columns().size() >= limits_.table_columns)
        fail(Fault::TooLarge, "the new name would take the table past its limit of {} columns", limits_.table_columns);
      require_room();
      to.columns = {catalog.add_column(*table, name)};
    }
    const ColumnSet columns = ColumnSet::of(to.columns);
    for (const SensorId sensor : to.sensors) catalog.add_sensor_columns(*table, sensor, columns, TableState::kInDoubt);
  });
  return to;
}

/// For the catalog's writer, so that the catalog follows the manifest at once.
void Renamer::publish(const LocalView& view, const RenamePlan& plan, const std::vector<Segment>& copies,
                      uint64_t cells) {
  const Snapshot& snapshot = view.snapshot();
  const std::shared_ptr<TableCatalog> names = catalog_.find(snapshot.table());
  if (!names) fail(Fault::NotFound, "the table has just been dropped");
  // To an archive, the old name's cells are deleted ones.
  const std::shared_ptr<const StoredSettings> stored = counting_deleted(*names, cells);
  Tombstone tombstone = tombstone_for(plan.source, *snapshot.catalog.state);
  tombstone.sort_spans();
  Catalog::doubt(*names, plan.source.sensors);
  state_.publish([&](Manifest& manifest) {
    TableContents& table = manifest.change(snapshot.table());
    table.add(tombstone, snapshot.generation);
    for (Segment segment : copies) {
      segment.generation = snapshot.generation;
      segment.deletes_applied = table.deletes;
      segment.compacted_at = view.now();
      table.segments.push_back(std::make_shared<Segment>(std::move(segment)));
    }
    table.settings = stored;
    table.has_names_in_doubt = true;
    table.rename = plan.names;
  });
  Catalog::set_settings(*names, {stored, &stored->settings});
  hand_on_labels(catalog_, *names, plan.names);
}

void Renamer::try_to_finish(TableId table) {
  eraser_.try_to_retire(table);
  if (const auto failure = failure_of([&] { finish(table); }))
    spdlog::warn("could not log a rename yet: {}", failure->what());
}

void Renamer::finish(TableId table) {
  if (!state_.manifest()->contents_of(table)->rename) return;
  sequencer_.change_catalog([](Catalog&) {});  // Logs what was handed on.
  state_.publish([&](Manifest& manifest) { manifest.change(table).rename.reset(); });
}

}  // namespace weft
