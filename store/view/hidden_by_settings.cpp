#include "store/view/hidden_by_settings.hpp"

#include "store/model/buckets.hpp"
#include "store/model/stretches.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

/// How many cells to fetch at a time, when counting versions.
constexpr size_t kVersionCells = 32768;
constexpr size_t kSensorsAtOnce = 8192;

TimeRange before(Time time) { return time == kMinTime ? TimeRange::none() : TimeRange{kMinTime, time - 1}; }

Tombstones tombstone_over(std::span<const ColumnId> columns, TimeRange times) {
  if (times.empty()) return {};
  return {std::make_shared<Tombstone>(Tombstone{.columns = {columns.begin(), columns.end()}, .times = times})};
}

/// For each sensor and then each column of `selection`, the time of the newest cell that has `limit` newer ones.
/// Their versions are counted off in pages, so that a high limit takes no more memory than a low one.
std::vector<std::optional<Time>> first_surplus(const CatalogView& view, Selection selection, uint32_t limit,
                                               const std::stop_token& stop) {
  std::vector<std::optional<Time>> times(selection.sensors.size() * selection.columns.size());
  for (uint64_t left = uint64_t{limit} + 1;;) {
    const uint32_t versions = std::min<uint64_t>(left, kVersionCells);
    const Chunk newest = view.unlimited_edge({selection, EdgeRequest::End::Newest, versions, stop, false});
    std::ranges::fill(times, std::nullopt);
    for (const Column& column : newest.columns) {
      for_each_sensor(newest, column, [&](uint32_t sensor, size_t first, size_t end) {
        if (end - first == versions)
          times[sensor * selection.columns.size() + column.position] = newest.times[column.rows[first]];
      });
    }
    left -= versions;
    if (left == 0) return times;
    require(times.size() == 1, "only one sensor's column takes several pages");
    if (!times[0] || *times[0] == kMinTime) return {std::nullopt};
    selection.times.last = *times[0] - 1;
  }
}

/// Adds to `surplus` what one limit hides of `selection`. Sensors whose columns go in step share the first tombstone.
void add_surplus(const CatalogView& view, const Selection& selection, uint32_t limit, const std::stop_token& stop,
                 Tombstones& surplus) {
  const size_t width = selection.columns.size();
  std::vector<Tombstone> tombstones{{.columns = selection.columns}};
  for (const ColumnId column : selection.columns) tombstones.push_back({.columns = {column}});
  const ColumnSet columns = ColumnSet::of(selection.columns);

  const size_t batch = std::max<size_t>(1, kVersionCells / (width * (size_t{limit} + 1)));
  for (std::span<const SensorId> rest = selection.sensors; !rest.empty();) {
    const auto sensors = rest.first(std::min(batch, rest.size()));
    rest = rest.subspan(sensors.size());
    const auto all_times = first_surplus(view, {{sensors.begin(), sensors.end()}, selection.columns, {}}, limit, stop);
    for (size_t sensor = 0; sensor < sensors.size(); ++sensor) {
      const auto times = std::span(all_times).subspan(sensor * width, width);
      const std::optional<Time> latest = std::ranges::max(times);
      if (!latest) continue;
      const size_t had = view.catalog().state->columns_of(sensors[sensor]).count_shared(columns);
      if (std::cmp_equal(std::ranges::count(times, latest), had)) {
        tombstones[0].add(sensors[sensor], {kMinTime, *latest});
        continue;
      }
      for (size_t column = 0; column < width; ++column) {
        if (times[column]) tombstones[1 + column].add(sensors[sensor], {kMinTime, *times[column]});
      }
    }
  }
  for (Tombstone& tombstone : tombstones) {
    if (tombstone.spans.empty()) continue;
    tombstone.sort_spans();
    surplus.push_back(std::make_shared<Tombstone>(std::move(tombstone)));
  }
}

/// Calls `holds(before, after)` for each family's settings, and returns whether it held for any.
template <typename Holds>
bool for_any_family(const TableSettings& before, const TableSettings& after, Holds holds) {
  const auto holds_for = [&](const auto& family) {
    return holds(before.of_family(family.first), after.of_family(family.first));
  };
  return holds(FamilySettings{before.retention}, FamilySettings{after.retention}) ||
         std::ranges::any_of(before.families, holds_for) || std::ranges::any_of(after.families, holds_for);
}

bool is_looser_for_readings(const TableSettings& after, const TableSettings& before) {
  return for_any_family(before, after, [](const FamilySettings& old, const FamilySettings& changed) {
    return changed.retention.value_or(kMaxTime) > old.retention.value_or(kMaxTime) ||
           changed.max_versions.value_or(UINT32_MAX) > old.max_versions.value_or(UINT32_MAX);
  });
}

Duration summary_lifetime(const TableSettings& settings) {
  return settings.summary ? settings.summary->retention.value_or(kMaxTime) : 0;
}

/// Calls `visit` with the selection cut into parts of some sensors each.
template <typename Visit>
void for_each_part(const Selection& selection, size_t sensors, Visit visit) {
  for (auto first = selection.sensors.begin(); first != selection.sensors.end();) {
    const auto end = std::ranges::next(first, sensors, selection.sensors.end());
    visit(Selection{{first, end}, selection.columns, selection.times});
    first = end;
  }
}

uint64_t count_newly_hidden(const CatalogView& view, TableSettings settings) {
  Selection everything = view.everything();
  everything.times = settings.summary ? expired_summary_times(settings, view.now()) : TimeRange{};
  uint64_t cells = count_summarized_cells(view, everything);
  everything.times = {};
  // Readings that were about to give way to summaries anyway do not count.
  if (std::exchange(settings.summary, {}) && view.settings().summary &&
      !is_looser_for_readings(view.settings(), settings))
    return cells;
  for_each_part(everything, has_version_limit(settings) ? kSensorsAtOnce : everything.sensors.size(),
                [&](Selection part) {
                  Tombstones both = hidden_cells(view, settings, part, {});
                  if (both.empty()) return;
                  part.times = TimeRange::none();
                  for (const auto& tombstone : both) part.times.extend(tombstone->times);
                  const Tombstones already = hidden_cells(view, view.settings(), part, {});
                  both.insert(both.end(), already.begin(), already.end());
                  // Where there is no snapshot, a write may come between the two counts.
                  const uint64_t left = count_cells(view, part, both);
                  cells += std::max(count_cells(view, part, already), left) - left;
                });
  return cells;
}

}  // namespace

std::vector<RetentionClass> retention_classes(const TableCatalog& table, const TableSettings& settings,
                                              std::span<const ColumnId> columns) {
  if (!has_retention(settings) || settings.summary) return {};
  std::map<Duration, std::vector<ColumnId>> by_retention;
  for (const ColumnId column : columns) {
    if (const auto retention = settings.of_family(family_of(table.columns().name(column))).retention)
      by_retention[*retention].push_back(column);
  }
  std::vector<RetentionClass> classes;
  for (auto& [retention, ids] : by_retention) classes.push_back({retention, std::move(ids)});
  return classes;
}

Tombstones expired_cells(const CatalogView& view, const TableSettings& settings, std::span<const ColumnId> columns) {
  if (settings.summary) return tombstone_over(columns, before(settings.summary->until));
  Tombstones tombstones;
  for (RetentionClass& each : retention_classes(*view.catalog().table, settings, columns)) {
    const TimeRange times = each.expired_at(view.now());
    tombstones.push_back(std::make_shared<Tombstone>(Tombstone{.columns = std::move(each.columns), .times = times}));
  }
  return tombstones;
}

TimeRange expired_summary_times(const TableSettings& settings, Time now) {
  const std::optional<SummarySettings>& summary = settings.summary;
  if (!summary || !summary->retention) return TimeRange::none();
  return before(
      std::min(summary->until, Buckets::of_width(summary->every).of(shifted(now, -*summary->retention)).first));
}

Tombstones expired_summaries(const CatalogView& view, const TableSettings& settings,
                             std::span<const ColumnId> columns) {
  return tombstone_over(columns, expired_summary_times(settings, view.now()));
}

void for_each_surplus(const CatalogView& view, const TableSettings& settings, const Selection& selection,
                      const std::stop_token& stop, const std::function<void(Tombstones)>& visit) {
  if (!has_version_limit(settings)) return;
  std::map<uint32_t, std::vector<ColumnId>> by_limit;
  for (const ColumnId column : selection.columns) {
    const auto limit = settings.of_family(family_of(view.column_name(column))).max_versions;
    if (limit && *limit < UINT32_MAX) by_limit[*limit].push_back(column);
  }
  for (const auto& entry : by_limit) {
    const uint32_t limit = entry.first;
    const size_t width = std::max<size_t>(1, kVersionCells / (size_t{limit} + 1));
    for (std::span<const ColumnId> rest = entry.second; !rest.empty();) {
      const auto columns = rest.first(std::min(width, rest.size()));
      rest = rest.subspan(columns.size());
      const size_t sensors = std::clamp<size_t>(kVersionCells / columns.size(), 1, kSensorsAtOnce);
      for_each_part({selection.sensors, {columns.begin(), columns.end()}, {}}, sensors, [&](const Selection& part) {
        Tombstones surplus;
        add_surplus(view, part, limit, stop, surplus);
        if (!surplus.empty()) visit(std::move(surplus));
      });
    }
  }
}

Tombstones hidden_cells(const CatalogView& view, const TableSettings& settings, const Selection& selection,
                        const std::stop_token& stop) {
  struct Counted {
    Reservation memory;
    Tombstones tombstones;
  };
  Tombstones hidden = expired_cells(view, settings, selection.columns);
  for_each_surplus(view, settings, selection, stop, [&](Tombstones surplus) {
    const auto counted = std::make_shared<Counted>(Counted{Reservation(view.memory()), std::move(surplus)});
    counted->memory.resize(size_bytes(counted->tombstones), "select fewer sensors");
    for (const auto& tombstone : counted->tombstones) hidden.emplace_back(counted, tombstone.get());
  });
  return hidden;
}

bool has_retention(const TableSettings& settings) {
  return settings.retention || settings.summary ||
         std::ranges::any_of(settings.families, [](const auto& family) { return family.second.retention.has_value(); });
}

bool has_version_limit(const TableSettings& settings) {
  return std::ranges::any_of(settings.families, [](const auto& each) { return each.second.max_versions.has_value(); });
}

bool differ_in_retention(const TableSettings& before, const TableSettings& after) {
  return before.summary != after.summary ||
         for_any_family(before, after, [](const FamilySettings& old, const FamilySettings& changed) {
           return old.retention != changed.retention;
         });
}

bool is_looser(const TableSettings& after, const TableSettings& before) {
  return summary_lifetime(after) > summary_lifetime(before) || is_looser_for_readings(after, before);
}

uint64_t count_cells(const CatalogView& view, Selection selection, Tombstones hidden) {
  const Buckets all_time = Buckets::single({});
  const auto scan = view.scan_under(
      std::move(hidden),
      {.selection = std::move(selection), .any_order = true, .may_split_rows = true, .buckets = &all_time});
  uint64_t cells = 0;
  while (const auto step = scan->next()) {
    for (const Summary& summary : step->summaries) cells += summary.totals.count;
    for (const Column& column : step->chunk.columns) cells += column.size();
  }
  return cells;
}

uint64_t count_summarized_cells(const TableView& view, Selection selection) {
  struct Counter final : SummarySink {
    bool add(SeriesSummary& /*summary*/) override { return true; }
    bool add_readings(const std::vector<uint32_t>& /*sensors*/, TimeRange /*times*/) override { return true; }
  } counter;
  selection.times = selection.times.intersection(before(first_reading_time(view.settings())));
  if (selection.times.empty()) return 0;
  const Buckets all_time = Buckets::single({});
  ScanCost cost;
  view.summaries()->read({.selection = std::move(selection), .buckets = all_time, .quick_times = TimeRange::none()},
                         counter, cost);
  return cost.cells_summarized;
}

uint64_t count_or_refuse(const CatalogView& view, const TableSettings& settings, IfDestructive if_destructive) {
  if (if_destructive == IfDestructive::Apply || !is_looser(view.settings(), settings)) return 0;
  const uint64_t cells = count_newly_hidden(view, settings);
  if (cells == 0 || if_destructive == IfDestructive::OnlyCount) return cells;
  const std::string retention =
      settings.retention == view.settings().retention || !settings.retention
          ? ""
          : fmt::format(" (the retention would be {}; m is minutes, mo months)", format_duration(*settings.retention));
  fail(Fault::Invalid, "these settings would delete {} stored {} of table {} for good{}{}; to do so, add confirm=true",
       cells, cells == 1 ? "cell" : "cells", in_quotes(view.catalog().table->name().table), retention,
       summary_lifetime(settings) == kMaxTime ? ", and keep only their summaries" : "");
}

}  // namespace weft
