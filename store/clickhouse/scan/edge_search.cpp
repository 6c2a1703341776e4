#include "store/clickhouse/scan/edge_search.hpp"

#include "store/clickhouse/server/series_rows.hpp"
#include "store/model/nearest_cells.hpp"

namespace weft::clickhouse {
namespace {

constexpr Duration kFirstReach = kHour;
constexpr Duration kReachGrowth = 16;
/// In each round of a search. Series whose ends lie close together share a query.
constexpr size_t kMostQueries = 32;

/// A series whose cells have to be searched.
struct Sought {
  /// What is needed to note the result as a `Finding`.
  struct Note {
    uint64_t number;
    uint64_t arrivals;
    Time far_time;                     ///< How far the search may go.
    std::optional<Time> found_before;  ///< The time of the last finding's cell.
    Time newest_time;
  };

  Series series;
  TimeRange times;  ///< Holds all its cells that are wanted.
  Time likely_end;
  bool is_cut;  ///< Whether a span hides the cells before `times`.
  std::optional<Note> note;
  uint32_t found = 0;  ///< By the last query.
  bool is_done = false;

  [[nodiscard]] bool has_note() const { return note.has_value(); }
};

/// Cuts series, sorted by their likely ends, into runs that each lie within `width`, or more if they would be too many.
std::vector<std::span<Sought>> runs_of(std::span<Sought> all, Duration width) {
  std::vector<std::span<Sought>> runs;
  for (std::span<Sought> rest = all; !rest.empty();) {
    if (runs.size() == kMostQueries) return runs_of(all, shifted(width, width));
    const auto end = std::ranges::upper_bound(rest, shifted(rest[0].likely_end, width), {}, &Sought::likely_end);
    rest = rest.subspan(runs.emplace_back(rest.begin(), end).size());
  }
  return runs;
}

/// Those of `ids` that any of `series` has at `place`, in their order.
template <typename Id>
std::vector<Id> pick(const std::vector<Id>& ids, std::span<const Series> series, uint32_t Series::* place) {
  std::vector<uint32_t> positions(series.size());
  std::ranges::transform(series, positions.begin(), place);
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  std::vector<Id> picked(positions.size());
  std::ranges::transform(positions, picked.begin(), [&](uint32_t position) { return ids[position]; });
  return picked;
}

class EdgeSearch {
 public:
  EdgeSearch(Database& database, const KnownTable& table, const Tombstones& hidden, const EdgeRequest& request,
             MemoryPool& memory)
      : database_(database),
        table_(table),
        hidden_(hidden),
        request_(request),
        is_newest_(request.end == EdgeRequest::End::Newest),
        whole_(database, table, request.selection, hidden, KeyOrder::BySensor, request.stop),
        memory_(memory) {}

  Chunk find() {
    if (request_.versions > 1) {
      read_states(whole_, [](Series /*series*/) { return true; });
    } else if (const std::vector<Series> rest = take_living_ends(); !rest.empty()) {
      read_states(source_of(part_with(rest, {})),
                  [&](Series series) { return std::ranges::binary_search(rest, series); });
    }
    // A finding must speak for every arrival that it names.
    if (std::ranges::any_of(sought_, &Sought::has_note)) database_.find_current_replicas();
    for (Duration reach = kFirstReach; !sought_.empty();
         reach = reach > kMaxTime / kReachGrowth ? kMaxTime : reach * kReachGrowth) {
      std::ranges::sort(sought_, {}, &Sought::likely_end);
      for (const std::span<Sought> run : runs_of(sought_, reach)) search(run, reach);
      std::erase_if(sought_, [](const Sought& each) { return each.is_done; });
    }
    database_.insert_if_quick(std::move(findings_));
    return found_.take();
  }

 private:
  [[nodiscard]] SeriesName name_of(Series series) const {
    return {table_.key, whole_.sensor_name(series.first), whole_.column_name(series.second)};
  }

  [[nodiscard]] bool lives(Series series, const VersionedCell& cell) const {
    const SeriesName name = name_of(series);
    return !cell.value.is_null() && !is_erased(table_, name.sensor, name.column, cell.time, cell.version);
  }

  [[nodiscard]] Time near_end(TimeRange times) const { return is_newest_ ? times.last : times.first; }
  [[nodiscard]] Time far_end(TimeRange times) const { return is_newest_ ? times.first : times.last; }
  /// From `time` to the asked end of time.
  [[nodiscard]] TimeRange outwards_from(Time time) const {
    return is_newest_ ? TimeRange{time, kMaxTime} : TimeRange{kMinTime, time};
  }

  /// The last time that is hidden by tombstones with spans, or by those without.
  [[nodiscard]] std::optional<Time> hidden_until(Series series, bool by_spans) const {
    const SensorId sensor = request_.selection.sensors[series.first];
    std::optional<Time> until;
    for (const auto& tombstone : hidden_) {
      if (tombstone->spans.empty() == by_spans) continue;
      TimeRange times = tombstone->times;
      if (by_spans) {
        const auto span = std::ranges::lower_bound(tombstone->spans, sensor, {}, &Tombstone::Span::sensor);
        times = span != tombstone->spans.end() && span->sensor == sensor ? span->times : TimeRange::none();
      }
      if (times.empty() || std::ranges::count(tombstone->columns, request_.selection.columns[series.second]) == 0)
        continue;
      require(times.first == kMinTime, "settings hide only the start of a series");
      until = std::max(until, std::optional(times.last));
    }
    return until;
  }

  /// Those of the request, less what is hidden.
  [[nodiscard]] TimeRange asked_times(Series series) const {
    const auto until = std::max(hidden_until(series, true), hidden_until(series, false));
    return request_.selection.times.intersection({until ? shifted(*until, 1) : kMinTime, kMaxTime});
  }

  /// Nothing for one that is not selected.
  [[nodiscard]] std::optional<Series> read_series(Rows& rows) {
    const Series series{whole_.sensor_place(rows.text()), whole_.column_place(rows.text())};
    return series.first == kNoPosition || series.second == kNoPosition ? std::nullopt : std::optional(series);
  }

  /// Returns, sorted, the series whose cells at the end do not settle the answer. Mostly there are none.
  [[nodiscard]] std::vector<Series> take_living_ends() {
    std::vector<Series> rest;
    for (Rows rows = whole_.select_series(end_columns(request_.end, request_.needs_text)); rows.next();
         count_memory()) {
      const std::optional<Series> series = read_series(rows);
      const std::optional<VersionedCell> cell = read_end(rows, request_.end);
      if (!series || !cell) continue;
      if (const TimeRange asked = asked_times(*series); asked.contains(cell->time) && lives(*series, *cell)) {
        found_.add({series->first, cell->time}, series->second, cell->value);
      } else if (outwards_from(far_end(asked)).contains(cell->time)) {
        rest.push_back(*series);
      }
    }
    std::ranges::sort(rest);
    return rest;
  }

  void read_states(const CellSource& source, const std::function<bool(Series)>& is_wanted) {
    std::string text;
    for (Rows rows = source.select_series(state_columns(request_.end, request_.needs_text)); rows.next();
         count_memory()) {
      const std::optional<Series> series = read_series(rows);
      const SeriesState state = read_state(rows, request_.end, text);
      if (series && is_wanted(*series) && state.newest.cell && state.oldest.cell) take_or_seek(*series, state);
    }
  }

  void take_or_seek(Series series, const SeriesState& state) {
    const TimeRange asked = asked_times(series);
    const auto& [outermost, finding] = state.at(request_.end);
    const VersionedCell* living = lives(series, *outermost) ? &*outermost : nullptr;
    if (living == nullptr && finding && finding->arrivals == state.arrivals) {
      if (finding->cell.value.is_null() && outwards_from(finding->cell.time).contains(asked)) return;
      if (lives(series, finding->cell)) living = &finding->cell;
    }
    TimeRange written{state.oldest.cell->time, state.newest.cell->time};
    if (living != nullptr) (is_newest_ ? written.last : written.first) = living->time;
    const TimeRange times = asked.intersection(written);
    if (times.empty()) return;
    const bool wants_outermost = request_.versions == 1 && near_end(times) == near_end(written);
    if (wants_outermost && living != nullptr)
      return found_.add({series.first, living->time}, series.second, living->value);

    std::optional<Time> found_before;
    if (finding && !finding->cell.value.is_null()) found_before = finding->cell.time;
    // What lies in the future is often a stray reading. What was oldest before mostly still is.
    const Time likely_end = std::clamp(is_newest_ ? now_ : found_before.value_or(kMinTime), times.first, times.last);
    Sought& sought = sought_.emplace_back(Sought{series, times, likely_end, hidden_until(series, true).has_value()});
    if (wants_outermost)
      sought.note = {finding ? finding->number + 1 : 1, state.arrivals, far_end(asked), found_before, written.last};
  }

  [[nodiscard]] Selection part_with(std::span<const Series> series, TimeRange times) const {
    const Selection& all = request_.selection;
    return {pick(all.sensors, series, &Series::first), pick(all.columns, series, &Series::second), times};
  }

  [[nodiscard]] CellSource source_of(const Selection& part) const {
    return {database_, table_, part, hidden_, cheaper_table(table_, part), request_.stop};
  }

  /// The cells of a run's series, as far as `reach` from their likely ends.
  [[nodiscard]] Selection near_part(std::span<const Sought> run, Duration reach) const {
    std::vector<Series> series;
    TimeRange times = TimeRange::none();
    for (const Sought& each : run) {
      series.push_back(each.series);
      const TimeRange near = outwards_from(shifted(each.likely_end, is_newest_ ? -reach : reach));
      times.extend(reach == kMaxTime ? each.times : each.times.intersection(near));
    }
    return part_with(series, times);
  }

  /// Leaves out what spans hide, in conditions that each start with AND.
  [[nodiscard]] std::string and_not_cut(std::span<const Sought> run) const {
    std::map<uint32_t, std::vector<SensorTime>> starts;
    for (const Sought& each : run) {
      if (each.is_cut) starts[each.series.second].emplace_back(whole_.sensor_name(each.series.first), each.times.first);
    }
    std::string conditions;
    for (const auto& [column, some] : starts)
      conditions += fmt::format(" AND NOT (col = {} AND {})", literal(whole_.column_name(column)), before_times(some));
    return conditions;
  }

  [[nodiscard]] Rows ask(std::span<const Sought> run, const Selection& part) const {
    const CellSource source = source_of(part);
    const bool needs_text = request_.needs_text || std::ranges::any_of(run, &Sought::has_note);
    if (request_.versions == 1) {
      return source.select("sensor, col, " + outermost_cell(request_.end, needs_text), "GROUP BY sensor, col",
                           and_not_cut(run));
    }
    return source.select(
        fmt::format("sensor, col, time, ver, kind, num, bits, {}", needs_text ? "str" : "''"),
        fmt::format("ORDER BY time{} LIMIT {} BY sensor, col", is_newest_ ? " DESC" : "", request_.versions),
        and_not_cut(run));
  }

  /// Keeps the cells only of the series that it is done with. The others start anew in the next round.
  void search(std::span<Sought> run, Duration reach) {
    const Selection part = near_part(run, reach);
    boost::unordered_flat_map<Series, Sought*> by_series;
    for (Sought& each : run) {
      by_series.emplace(each.series, &each);
      each.found = 0;
    }
    const size_t found_before = found_.size();
    for (Rows rows = ask(run, part); rows.next(); count_memory()) {
      const Series series{whole_.sensor_place(rows.text()), whole_.column_place(rows.text())};
      VersionedCell cell = read_versioned_cell(rows);
      const auto sought = by_series.find(series);
      if (sought == by_series.end()) continue;
      ++sought->second->found;
      note(*sought->second, cell);
      if (!request_.needs_text) cell.value.text = {};
      found_.add({series.first, cell.time}, series.second, cell.value);
    }
    for (Sought& each : run) {
      each.is_done = each.found == request_.versions || part.times.contains(each.times);
      if (each.is_done && each.found == 0 && each.note) note(each, {.time = each.note->far_time});
    }
    found_.drop_from(found_before,
                     [&](uint32_t sensor, uint32_t column) { return !by_series.at(Series{sensor, column})->is_done; });
  }

  void note(const Sought& sought, const VersionedCell& cell) {
    if (!sought.note) return;
    const Sought::Note& note = *sought.note;
    // A sensor that goes on writing outdates each finding at once, and the last one still tells where to look.
    const bool is_writing = (is_newest_ ? cell.time : note.newest_time) > now_ - kFirstReach;
    if (is_writing && note.found_before && outwards_from(*note.found_before).contains(cell.time) &&
        !cell.value.is_null())
      return;
    SeriesState state;
    state.at(request_.end).finding = {note.number, note.arrivals, cell};
    add_series_row(name_of(sought.series), state, findings_.series);
  }

  void count_memory() {
    memory_.resize(2 * found_.size_bytes() + sought_.size() * sizeof(Sought) + findings_.size_bytes(),
                   "ask for fewer versions or columns");
  }

  Database& database_;
  const KnownTable& table_;
  const Tombstones& hidden_;
  const EdgeRequest& request_;
  bool is_newest_;
  Time now_ = system_time();
  CellSource whole_;
  Reservation memory_;
  std::vector<Sought> sought_;
  GatheredCells found_;
  InsertBatch findings_;
};

}  // namespace

Chunk find_edge(Database& database, const KnownTable& table, const Tombstones& hidden, const EdgeRequest& request,
                MemoryPool& memory) {
  return EdgeSearch(database, table, hidden, request, memory).find();
}

}  // namespace weft::clickhouse
