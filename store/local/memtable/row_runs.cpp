#include "store/local/memtable/row_runs.hpp"

#include <algorithm>
#include <array>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

constexpr size_t kPrefetchRuns = 8;

/// Where `time` would be if the rows came at a steady rate, as they mostly do. It is within the run's times.
uint32_t likely_row(const RowRun& run, Time time) {
  const double share = TimeRange{run.times.first, time}.length() / run.times.length();
  return static_cast<uint32_t>(share * (run.rows - 1));
}

/// Appends the rows of two sorted lists, and uses those up. Of rows with one time, those of `earlier` go first.
void merge_runs(std::span<RowRun> earlier, std::span<RowRun> later, Buffer<RowRun>& merged) {
  size_t size = merged.size();
  merged.resize(size + earlier.size() + later.size());
  RowRun* early = earlier.data();
  RowRun* late = later.data();
  const RowRun* const early_end = early + earlier.size();
  const RowRun* const late_end = late + later.size();
  while (early != early_end && late != late_end) {
    // With shuffled rows a branch would be a coin toss.
    const auto is_late = static_cast<ptrdiff_t>(late->times.first < early->times.first);
    RowRun& run = *std::array{early, late}[is_late];
    const Time last = std::max(early->times.first, late->times.first) - is_late;
    if (run.times.last <= last) {
      merged[size++] = run;
      early += 1 - is_late;
      late += is_late;
    } else {
      const uint32_t rows = run.time(1) > last ? 1 : run.rows_until(last);
      merged.emplace_back();
      merged[size++] = run.part(0, rows);
      run = run.part(rows, run.rows);
    }
  }
  std::copy<const RowRun*>(late, late_end, std::copy<const RowRun*>(early, early_end, merged.data() + size));
}

/// Trims each run to `times`, and drops those that have no row left.
void trim_runs(Buffer<RowRun>& runs, TimeRange times) {
  size_t kept = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + kPrefetchRuns < runs.size() && !times.contains(runs[i + kPrefetchRuns].times)) {
      const RowRun& soon = runs[i + kPrefetchRuns];
      const TimeRange inside = soon.times.intersection(times);
      for (const Time time : {inside.first, inside.last}) __builtin_prefetch(soon.row(likely_row(soon, time)));
    }
    if (!runs[i].trim(times)) continue;
    if (kept != i) runs[kept] = runs[i];
    ++kept;
  }
  runs.resize(kept);
}

}  // namespace

uint32_t RowRun::rows_until(Time last) const {
  if (last < times.first) return 0;
  if (last >= times.last) return rows;
  // Each probe is likely a cache miss, so they widen from a good guess.
  uint32_t inside = likely_row(*this, last);
  uint32_t outside = inside;
  for (uint32_t step = 1; time(inside) > last; step *= 2) inside -= std::min(step, outside = inside);
  for (uint32_t step = 1; time(outside) <= last; step *= 2) outside += std::min(step, rows - 1 - (inside = outside));
  while (outside - inside > 1) {
    const uint32_t middle = (inside + outside) / 2;
    (time(middle) <= last ? inside : outside) = middle;
  }
  return outside;
}

bool RowRun::trim(TimeRange kept) {
  if (kept.contains(times)) return true;
  const uint32_t begin = kept.first > times.first ? rows_until(kept.first - 1) : 0;
  const uint32_t end = rows_until(kept.last);
  if (begin >= end) return false;
  *this = part(begin, end);
  return true;
}

void RunSorter::sort(Buffer<RowRun>& runs, size_t first) {
  std::span<RowRun> lists = std::span(runs).subspan(first);
  ends_.clear();
  for (size_t run = 1; run < lists.size(); ++run) {
    if (lists[run - 1].times.last > lists[run].times.first) ends_.push_back(run);
  }
  if (ends_.empty()) return;
  ends_.push_back(lists.size());
  while (ends_.size() > 1) {
    if (ends_.size() % 2 != 0) ends_.push_back(ends_.back());
    merged_.swap(spare_);
    merged_.clear();
    for (size_t pair = 0, start = 0; pair < ends_.size() / 2; ++pair) {
      const size_t middle = ends_[2 * pair];
      const size_t end = ends_[2 * pair + 1];
      merge_runs(lists.subspan(start, middle - start), lists.subspan(middle, end - middle), merged_);
      ends_[pair] = merged_.size();
      start = end;
    }
    ends_.resize(ends_.size() / 2);
    lists = merged_;
  }
  runs.resize(first + lists.size());
  std::ranges::copy(lists, runs.data() + first);
}

std::span<const RowRun> clip_runs(std::span<const RowRun> runs, const Box& box, Buffer<RowRun>& room) {
  if (box.empty()) return {};
  const std::span<const RowRun> of_sensors(
      std::ranges::partition_point(runs, [&](const RowRun& run) { return run.sensor < box.sensors.first; }),
      std::ranges::partition_point(runs, [&](const RowRun& run) { return run.sensor <= box.sensors.last; }));
  if (box.times == TimeRange{}) return of_sensors;

  room.clear();
  const RowRun* const end = of_sensors.data() + of_sensors.size();
  for (const RowRun* next = of_sensors.data(); next != end;) {
    const auto skip_while = [&next, end, sensor = next->sensor](auto holds) {
      return next = gallop(next, end, [&](const RowRun& run) { return run.sensor == sensor && holds(run.times); });
    };
    const RowRun* const first = skip_while([&](TimeRange times) { return times.last < box.times.first; });
    const RowRun* const past = skip_while([&](TimeRange times) { return times.first <= box.times.last; });
    skip_while([](TimeRange /*times*/) { return true; });
    room.insert(room.end(), first, past);
  }
  trim_runs(room, box.times);
  return room;
}

}  // namespace weft
