#include "store/local/upkeep/lasting_summaries.hpp"

#include <numeric>

#include "store/local/summary/imported_summaries.hpp"
#include "store/model/stretches.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

constexpr size_t kSeriesAtOnce = 8192;

using MeterContexts = std::map<std::pair<SensorId, ColumnId>, MeterContext>;

MeterContexts contexts_around(const LocalView& view, const Selection& selection, const std::stop_token& stop) {
  MeterContexts contexts;
  const auto for_each_number = [&](const Chunk& chunk, auto take) {
    for (const Column& column : chunk.columns) {
      for (size_t cell = 0; cell < column.size(); ++cell) {
        if (!column.value(cell).is_number()) continue;
        const uint32_t row = column.rows[cell];
        take(contexts[{selection.sensors[chunk.sensors[row]], selection.columns[column.position]}],
             Meter::Number::of(chunk.times[row], column.value(cell), Meter::kNoSlot));
      }
    }
  };
  for_each_number(view.summaries()->meter_levels({selection.sensors, selection.columns, {}}, stop),
                  [](MeterContext& context, const Meter::Number& number) { context.level = number; });
  const Selection later{selection.sensors, selection.columns, {selection.times.last + 1, kMaxTime}};
  for_each_number(view.edge({later, EdgeRequest::End::Oldest, Meter::kAhead, stop, false}),
                  [](MeterContext& context, const Meter::Number& number) { context.ahead.push_back(number); });
  return contexts;
}

/// Takes from the front of `sensors` as many as have a batch of series.
Selection next_batch(const TableState& table, std::span<const SensorId>& sensors, TimeRange times) {
  Selection batch{.times = times};
  ColumnSet columns;
  for (size_t series = 0; !sensors.empty() && series < kSeriesAtOnce; sensors = sensors.subspan(1)) {
    const ColumnSet own = table.columns_of(batch.sensors.emplace_back(sensors[0]));
    series += own.size();
    columns.add(own);
  }
  batch.columns = columns.list();
  return batch;
}

void write_twice(SegmentWriter& writer, const Chunk& rows, ChunkIds ids) {
  for (const KeyOrder copy : kKeyOrders) writer.add_block(copy, rows, ids);
}

}  // namespace

Time summaries_due_until(const TableSettings& settings, Time now) {
  if (!settings.summary || !settings.retention) return kMinTime;
  const Duration step = *settings.retention < kDay ? settings.summary->every : kHour;
  return Buckets::of_width(step).of(shifted(now, -*settings.retention)).first;
}

std::optional<Snapshot> LastingSummaries::closed_snapshot(TableId table, Time end) {
  sequencer_.run_task([] {});  // Writes that were let in by an earlier clock have reached the memtable by now.
  std::optional<Snapshot> snapshot = state_.snapshot(table);
  if (!snapshot || snapshot->unflushed_times().first >= end) return snapshot;
  snapshot.reset();
  sequencer_.flush();
  return state_.snapshot(table);
}

void LastingSummaries::replace_expired(TableId table, const std::stop_token& stop) {
  std::optional<Snapshot> snapshot = state_.snapshot(table);
  if (!snapshot) return;
  const Time start = first_reading_time(snapshot->settings());
  const Time end = summaries_due_until(snapshot->settings(), views_.clock.now());
  if (end <= start) return;
  snapshot = closed_snapshot(table, end);
  if (!snapshot || !snapshot->may_have_readings({start, end - 1})) return;

  const std::shared_ptr<const LocalView> view = views_(std::move(*snapshot));
  const std::optional<Error> failure = failure_of([&] { replace_until(*view, end, stop); });
  if (!failure) return;
  // On a full disk a part may fit, and make room for the rest.
  const Buckets periods = Buckets::of_width(view->settings().summary->every);
  const Time first = periods.of(std::max(start, view->snapshot().times().first)).last + 1;
  for (Time part = end; part > first && !stop.stop_requested();) {
    part = periods.of(std::midpoint(first, part)).first;
    if (!failure_of([&] { replace_until(*view, part, stop); })) break;
  }
  throw Error(*failure);
}

void LastingSummaries::replace_until(const LocalView& view, Time end, const std::stop_token& stop) {
  const SummarySettings& settings = *view.settings().summary;
  publish(view, [&](SegmentWriter& writer) {
    MeterContexts contexts;
    const auto context_of = [&](SensorId sensor, ColumnId column) { return contexts[{sensor, column}]; };
    Summarizer summarizer([&](Duration /*width*/, const Chunk& rows, ChunkIds ids) { write_twice(writer, rows, ids); },
                          Summarizer::Lasting{settings.every, settings.until, context_of});
    const std::vector<SensorId> sensors = view.everything().sensors;
    for (std::span<const SensorId> rest = sensors; !rest.empty();) {
      const Selection batch = next_batch(*view.catalog().state, rest, {settings.until, end - 1});
      const auto scan = view.scan({.selection = batch, .may_split_rows = true, .stop = stop});
      std::optional<ScanStep> step = scan->next();
      if (step) contexts = contexts_around(view, batch, stop);
      for (; step; step = scan->next()) summarizer.add(step->chunk, {batch.sensors, batch.columns});
    }
    summarizer.finish();
  });
}

void LastingSummaries::publish(const LocalView& view, const std::function<void(SegmentWriter&)>& write) {
  const Snapshot& snapshot = view.snapshot();
  const auto stored = std::make_shared<StoredSettings>(StoredSettings{view.catalog().table->name(), view.settings()});
  SummarySettings& summary = *stored->settings.summary;
  rewriter_.add_segment(
      [&](SegmentWriter& writer) {
        write(writer);
        return writer.end_segment(summary.every);
      },
      [&](Segment segment, Manifest& manifest) {
        summary.until = std::max(summary.until, Buckets::of_width(summary.every).of(segment.times.last).last + 1);
        segment.generation = snapshot.generation;
        segment.deletes_applied = snapshot.contents->deletes;
        TableContents& table = manifest.change(snapshot.table());
        table.segments.push_back(std::make_shared<Segment>(std::move(segment)));
        table.settings = stored;
      });
  set_catalog_settings(snapshot.table(), {stored, &stored->settings});
}

void LastingSummaries::set_catalog_settings(TableId table, std::shared_ptr<const TableSettings> settings) {
  sequencer_.run_task([&] {
    if (const auto names = catalog_.find(table)) Catalog::set_settings(*names, std::move(settings));
  });
}

void LastingSummaries::add_names(const TableName& name, const Batch& batch) {
  sequencer_.change_catalog([&](Catalog& catalog) {
    const std::shared_ptr<TableCatalog> table = catalog.get(name);
    const std::map<std::string_view, std::set<std::string_view>> names = summarized_names(batch);
    std::set<std::string_view> new_columns;
    bool has_new_names = false;
    for (const auto& [sensor, columns] : names) {
      has_new_names = has_new_names || !table->sensors().find_as_writer(sensor);
      std::ranges::copy_if(columns, std::inserter(new_columns, new_columns.end()),
                           [&](std::string_view column) { return !table->columns().find_as_writer(column); });
    }
    if (!new_columns.empty() && table->columns().size() + new_columns.size() > limits_.table_columns)
      fail(Fault::TooLarge, "these summaries would take the table past its limit of {} columns", limits_.table_columns);
    if ((has_new_names || !new_columns.empty()) && !catalog.has_room())
      fail(Fault::TooLarge, "the memory budget has no room for new names; raise `memory`");

    for (const std::string_view column : new_columns) catalog.add_column(*table, column);
    for (const auto& [sensor, columns] : names) {
      const std::optional<SensorId> known = table->sensors().find_as_writer(sensor);
      ColumnSet ids;
      for (const std::string_view column : columns) ids.add(*table->columns().find_as_writer(column));
      catalog.add_sensor_columns(*table, known ? *known : catalog.add_sensor(*table, sensor), ids,
                                 TableState::kInDoubt);
    }
  });
}

void LastingSummaries::import(const Batch& batch) {
  if (batch.rows().empty()) return;
  const TableName& name = batch.tables()[0];
  const TableId table = catalog_.get(name)->id();
  const auto before = std::make_shared<const TableSettings>(state_.snapshot(name).settings());
  const Time end = check_imported_summaries(batch, *before, views_.clock.now()).last + 1;

  // Writes of those times are refused from here on, and let in again if this fails.
  const auto closed = std::make_shared<TableSettings>(*before);
  closed->summary->until = std::max(end, before->summary->until);
  set_catalog_settings(table, closed);
  const std::optional<Error> failure = failure_of([&] {
    const auto paused = names_.pause();
    add_names(name, batch);
    const std::shared_ptr<const LocalView> view = views_(state_.snapshot(name));
    Selection earlier = view->everything();
    earlier.times = {before->summary->until, end - 1};
    if (view->scan({.selection = std::move(earlier), .any_order = true, .may_split_rows = true})->next()) {
      fail(Fault::Invalid,
           "table {} has readings that are older than the end of these summaries; import into another table, or give "
           "this one a retention that turns them into summaries first",
           in_quotes(name.table));
    }
    publish(*view, [&](SegmentWriter& writer) {
      write_imported_summaries(batch, *view->summaries()->as_table(), *view->catalog().table,
                               [&](const Chunk& rows, ChunkIds ids) { write_twice(writer, rows, ids); });
    });
  });
  if (!failure) return;
  set_catalog_settings(table, before);
  throw Error(*failure);
}

}  // namespace weft
