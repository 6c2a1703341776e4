#include "store/local/memtable/stored_run.hpp"

#include <algorithm>

namespace weft {
namespace {

constexpr size_t kPrefetchSensors = 8;

/// Its rows are in time order, and its times right, only if it `is_in_order`.
RowRun rows_of(const StoredRun& stored, uint32_t position) {
  const auto first = static_cast<Time>(*stored.words());
  return {{first, stored.newest}, stored.words(), stored.stride, stored.rows, position, stored.row_weight};
}

/// Appends the parts of `stored` that are in time order and in `times`, the last added first.
void add_sorted_parts(const StoredRun& stored, uint32_t position, TimeRange times, Buffer<RowRun>& runs) {
  const RowRun all = rows_of(stored, position);
  const auto add = [&](const RowRun& part) {
    runs.emplace_back() = part;
    if (!times.contains(part.times) && !runs.back().trim(times)) runs.pop_back();
  };
  if (stored.is_in_order) return add(all);
  for (uint32_t end = all.rows, begin = 0; end > 0; end = begin) {
    for (begin = end - 1; begin > 0 && all.time(begin - 1) <= all.time(begin);) --begin;
    add(all.part(begin, end));
  }
}

}  // namespace

void collect_rows(std::span<const SensorRows> sensors, TimeRange times, Buffer<RowRun>& runs) {
  RunSorter sorter;
  for (uint32_t position = 0; position < sensors.size(); ++position) {
    if (position + kPrefetchSensors < sensors.size()) __builtin_prefetch(sensors[position + kPrefetchSensors].timely);
    const size_t first = runs.size();
    for (const StoredRun* run : {sensors[position].late, sensors[position].timely}) {
      for (; run != nullptr && run->newest >= times.first; run = run->previous) {
        __builtin_prefetch(run->previous);
        add_sorted_parts(*run, position, times, runs);
      }
    }
    std::reverse(runs.begin() + first, runs.end());
    sorter.sort(runs, first);
  }
}

Time NewestRows::walk_back(const StoredRun* last, uint32_t position, const ColumnSet& columns, Time since) {
  const size_t walk = ++walks_;
  const size_t first = runs_.size();
  size_t missing = columns.size();
  Time oldest_found = kMaxTime;
  const RowLayout* seen_layout = nullptr;
  Time seen_time = 0;
  const auto is_needed = [&](const RowLayout& layout, Time time) {
    if (&layout == seen_layout && time <= seen_time) return false;
    seen_layout = &layout;
    seen_time = time;
    bool has_newest = false;
    for (const Field field : layout) {
      if (!columns.contains(ColumnId{field.column()})) continue;
      Found& best = found_[field.column()];
      if (best.walk == walk && best.time >= time) continue;
      if (best.walk != walk) {
        --missing;
        oldest_found = std::min(oldest_found, time);
      }
      best = {walk, time};
      has_newest = true;
    }
    return has_newest;
  };
  const auto may_matter = [&](Time time) { return time >= since && (missing > 0 || time > oldest_found); };
  for (const StoredRun* stored = last; stored != nullptr && may_matter(stored->newest); stored = stored->previous) {
    const RowRun all = rows_of(*stored, position);
    for (uint32_t row = all.rows; row-- > 0;) {
      if (stored->is_in_order && !may_matter(all.time(row))) break;
      if (is_needed(layout_of(all.row(row)), all.time(row))) runs_.push_back(all.part(row, row + 1));
    }
  }
  std::reverse(runs_.begin() + first, runs_.end());
  return missing == 0 ? oldest_found : kMinTime;
}

void NewestRows::add(SensorRows rows, uint32_t position, const ColumnSet& columns) {
  const size_t first = runs_.size();
  const Time since = walk_back(rows.timely, position, columns, kMinTime);
  if (rows.late != nullptr) walk_back(rows.late, position, columns, since);
  sorter_.sort(runs_, first);
}

}  // namespace weft
