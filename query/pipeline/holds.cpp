#include "query/pipeline/holds.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "store/model/stretches.hpp"

namespace weft {

namespace {

using End = EdgeRequest::End;

/// What a series' last two cells take while the store looks for them.
constexpr size_t kLastCellsBytes = 128;

/// The last instant of the hold of a series' last reading of all, which came at `time`, before the present and
/// `fill_limit` cut it short. One that has no `previous` holds for an instant, so that it has a mean but no area.
Time end_of_last_hold(const Plan& plan, Time previous, Time time) {
  if (plan.fill.kind == Fill::Kind::Previous) return kMaxTime;
  return previous < time ? static_cast<Time>(std::min<Int128>(Int128{time} * 2 - previous - 1, kMaxTime)) : time;
}

bool holds_text(const Plan& plan) {
  return std::ranges::any_of(plan.aggregation->outputs,
                             [](const Output& output) { return output.aggregate.holds_text; });
}

}  // namespace

Time end_of_holds(Source& source) {
  const Plan& plan = source.plan();
  const bool text_holds = holds_text(plan);
  Time end = kMinTime;
  for (const auto& sensors : source.batches(source.sensors_of(source.groups()), kLastCellsBytes)) {
    const Chunk chunk = source.edge(sensors, {}, End::Newest, 2);
    for (const Column& column : chunk.columns) {
      for_each_sensor(chunk, column, [&](uint32_t /*sensor*/, size_t first, size_t last) {
        const Time time = chunk.times[column.rows[last - 1]];
        Time held = std::min(end_of_last_hold(plan, chunk.times[column.rows[first]], time),
                             shifted(source.resources().now, -1));
        if (plan.fill.limit) held = std::min(held, shifted(time, *plan.fill.limit - 1));
        end = std::max({end, time, text_holds || column.value(last - 1).is_number() ? held : time});
      });
    }
  }
  return end;
}

Holds::Holds(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
             std::optional<Holding> holding)
    : source_(source),
      table_(table),
      sensors_(sensors),
      times_(times),
      past_(times.intersection({kMinTime, shifted(source.resources().now, -1)})),
      limit_(source.plan().fill.limit),
      summary_(source.view()->settings().summary),
      holds_text_(holds_text(source.plan())) {
  if (holding) {
    held_ = std::move(*holding);
    return;
  }
  add(source.nearest(sensors, beyond(times, End::Newest), End::Newest, 2, FailedRows::Blanked));
}

void Holds::add(const Chunk& chunk) {
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.position, Aggregate::Input::Holds)) continue;
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      Held& held = held_[{sensor, column.position}];
      Target target{sensor, column.position};
      const auto time_of = [&](size_t cell) { return chunk.times[column.rows[cell]]; };
      for (size_t cell = first; cell < end; ++cell) {
        release(target, held, shifted(time_of(cell), -1));
        cell = add_plain_holds(target, chunk, column, cell, end);
        held = {time_of(cell), cell > first ? time_of(cell - 1) : held.since, column.types[cell], column.bits[cell]};
      }
    });
  }
}

void Holds::add(const SeriesSummary& summary) {
  if (!table_.feeds(summary.column, Aggregate::Input::Holds)) return;
  Held& held = held_[{summary.sensor, summary.column}];
  Target target{summary.sensor, summary.column};
  release(target, held, shifted(summary.first.time(), -1));
  HeldArea area = summary.area;
  if (!holds_text_) area.text_duration = 0;
  table_.held_area(summary.sensor, summary.column, summary.time).add(area);
  const Value last = summary.last.value();
  held = {summary.last.time(), summary.totals.count > 1 ? summary.second_last.time() : held.since, last.type,
          last.bits};
}

/// Most holds lie in the same bucket as the one before, and nothing cuts them short. Adds those of the cells from
/// `cell` on, with the sum in registers, and returns the first cell whose hold it did not add.
size_t Holds::add_plain_holds(const Target& target, const Chunk& chunk, const Column& column, size_t cell,
                              size_t end) const {
  const TimeRange plain = target.bucket.intersection(past_);
  Time since = chunk.times[column.rows[cell]];
  if (!plain.contains(since)) return cell;
  const Duration longest = limit_.value_or(kMaxTime);
  HeldArea area = *target.area;
  for (; cell + 1 < end; ++cell) {
    const Time until = chunk.times[column.rows[cell + 1]];
    const Value value{column.types[cell], column.bits[cell], {}};
    if (until - 1 > plain.last || until > shifted(since, longest)) break;
    if (value.is_number()) [[likely]] {
      area.hold(value, until - since);
    } else if (holds_text_ && !value.is_null()) {
      area.text_duration += static_cast<uint64_t>(until - since);
    }
    since = until;
  }
  *target.area = area;
  return cell;
}

Holds::Holding Holds::finish() {
  boost::unordered_flat_set<Series> read_later;
  const Chunk newest = times_.last == kMaxTime ? Chunk{} : source_.edge(sensors_, {}, End::Newest);
  for (const Column& column : newest.columns) {
    for (const uint32_t row : column.rows) {
      if (newest.times[row] > times_.last) read_later.emplace(newest.sensors[row], column.position);
    }
  }
  for (const auto& [series, held] : held_) {
    Target target{series.first, series.second};
    release(target, held,
            read_later.contains(series) ? kMaxTime : end_of_last_hold(source_.plan(), held.previous, held.since));
  }
  return std::move(held_);
}

void Holds::release(Target& target, const Held& held, Time last) {
  const Value value{held.type, held.bits, {}};
  if (holds_text_ ? value.is_null() : !value.is_number()) return;
  if (limit_) last = std::min(last, shifted(held.since, *limit_ - 1));
  // `past_` ends before the end of time, so nothing here overflows.
  for (TimeRange left = past_.intersection({held.since, last}); !left.empty();) {
    if (!target.bucket.contains(left.first)) {
      // All of a lasting summary's time counts in the bucket in which it starts.
      const TimeRange bucket = table_.bucket_of(summary_start(summary_, left.first));
      target.bucket = whole_summaries(summary_, bucket);
      target.area = &table_.held_area(target.sensor, target.column, bucket.first);
    }
    const Time end = std::min(target.bucket.last, left.last) + 1;
    const uint64_t nanoseconds = static_cast<uint64_t>(end) - static_cast<uint64_t>(left.first);
    if (value.is_number()) {
      target.area->hold(value, nanoseconds);
    } else {
      target.area->text_duration += nanoseconds;
    }
    left.first = end;
  }
}

}  // namespace weft
