#include "query/pipeline/meters.hpp"

#include <algorithm>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;
using Input = Aggregate::Input;

/// What a cell takes while the store looks for it.
constexpr size_t kFoundCellBytes = 48;

/// Writes the run's cells that are numbers. A run of the type Null may hold any.
Meter::Number* write_numbers(const Chunk& chunk, const Column& column, CellRun run, Meter::Number* out) {
  const Time* times = chunk.times.data();
  const uint32_t* rows = column.rows.data();
  const ValueType* types = column.types.data();
  const uint64_t* bits = column.bits.data();
  if (run.type == ValueType::Float) {
    for (size_t cell = run.first; cell < run.end; ++cell) {
      *out++ = Meter::Number::of(times[rows[cell]], {ValueType::Float, bits[cell], {}}, run.slot);
    }
    return out;
  }
  for (size_t cell = run.first; cell < run.end; ++cell) {
    const Value value{types[cell], bits[cell], {}};
    if (value.is_number()) *out++ = Meter::Number::of(times[rows[cell]], value, run.slot);
  }
  return out;
}

size_t count_text(const Column& column, const CellRun& run) {
  return std::count(column.types.begin() + run.first, column.types.begin() + run.end, ValueType::String);
}

}  // namespace

template <typename Visit>
void Meters::for_each_meter(const Chunk& chunk, Visit visit) {
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.position, Input::Steps)) continue;
    for_each_sensor(chunk, column, [&](uint32_t sensor, uint32_t first, uint32_t end) {
      visit(Series{sensor, column.position}, column, CellRun{Meter::kNoSlot, first, end, ValueType::Null});
    });
  }
}

Meters::Meters(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
               std::optional<Standing> standing)
    : source_(source), table_(table), times_(times) {
  if (standing) {
    standing_ = std::move(*standing);
  } else if (times.first != kMinTime) {
    for (const auto& some : source.batches(sensors, Meter::kBehind * kFoundCellBytes)) look_back(some);
  }
}

void Meters::look_back(const std::vector<uint32_t>& sensors) {
  const Time first_reading = first_reading_time(source_.view()->settings());
  const TimeRange before = beyond(times_, End::Newest).intersection({first_reading, kMaxTime});
  const Chunk chunk = source_.nearest(sensors, before, End::Newest, Meter::kBehind);
  if (first_reading != kMinTime) resume_from_summaries(sensors, chunk);
  for_each_meter(chunk, [&](Series series, const Column& column, const CellRun& cells) {
    if (cells.end - cells.first == Meter::kBehind && count_text(column, cells) != 0) {
      standing_.behind_text.insert(series);
    } else {
      follow(series, chunk, column, {&cells, 1});
    }
  });
}

void Meters::resume_from_summaries(const std::vector<uint32_t>& sensors, const Chunk& found) {
  boost::unordered_flat_set<Series> complete;
  for_each_meter(found, [&](Series series, const Column& /*column*/, const CellRun& cells) {
    if (cells.end - cells.first == Meter::kBehind) complete.insert(series);
  });
  std::vector<uint32_t> lacking;
  std::ranges::copy_if(sensors, std::back_inserter(lacking), [&](uint32_t sensor) {
    return std::ranges::any_of(source_.columns_of({&sensor, 1}),
                               [&](uint32_t column) { return !complete.contains({sensor, column}); });
  });
  const Chunk levels = source_.meter_levels(lacking, beyond(times_, End::Newest));
  for_each_meter(levels, [&](Series series, const Column& column, const CellRun& cells) {
    if (complete.contains(series)) return;
    const auto level =
        Meter::Number::of(levels.times[column.rows[cells.first]], column.value(cells.first), Meter::kNoSlot);
    standing_.heap_bytes += (standing_.meters[series] = Meter(level)).heap_bytes();
  });
}

void Meters::look_behind_text(const Chunk& chunk) {
  std::vector<Series> woken;
  for_each_meter(chunk, [&](Series series, const Column& column, const CellRun& cells) {
    const bool has_number = count_text(column, cells) < cells.end - cells.first;
    if (has_number && standing_.behind_text.erase(series) != 0) woken.push_back(series);
  });
  const Chunk found = source_.nearest_numbers(woken, beyond(times_, End::Newest), End::Newest, Meter::kBehind);
  for_each_meter(found, [&](Series series, const Column& column, const CellRun& cells) {
    follow(series, found, column, {&cells, 1});
  });
}

void Meters::add(const Chunk& chunk) {
  if (!standing_.behind_text.empty()) look_behind_text(chunk);
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.position, Input::Steps)) continue;
    std::span<const CellRun> runs = table_.runs_of(column);
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t /*first*/, size_t end) {
      const size_t count = std::ranges::find_if(runs, [&](const CellRun& run) { return run.end > end; }) - runs.begin();
      if (count != 0) follow({sensor, column.position}, chunk, column, runs.first(count));
      runs = runs.subspan(count);
    });
  }
}

Meters::Standing Meters::finish() {
  std::vector<Series> waiting;
  for (const auto& [series, meter] : standing_.meters) {
    if (meter.waits()) waiting.push_back(series);
  }
  const Chunk ahead = source_.nearest_numbers(waiting, beyond(times_, End::Oldest), End::Oldest, Meter::kAhead);
  for_each_meter(ahead, [&](Series series, const Column& column, const CellRun& cells) {
    Meter& meter = standing_.meters.at(series);
    meter.finish(continued(meter, ahead, column, {&cells, 1}), table_.rises(column.position));
  });
  for (auto& [series, meter] : standing_.meters) {
    if (meter.waits()) meter.finish(meter.recent(), table_.rises(series.second));
  }
  return std::move(standing_);
}

void Meters::follow(Series series, const Chunk& chunk, const Column& column, std::span<const CellRun> runs) {
  Meter& meter = standing_.meters[series];
  standing_.heap_bytes -= meter.heap_bytes();
  meter.follow(continued(meter, chunk, column, runs), table_.rises(column.position));
  standing_.heap_bytes += meter.heap_bytes();
}

std::span<const Meter::Number> Meters::continued(const Meter& meter, const Chunk& chunk, const Column& column,
                                                 std::span<const CellRun> runs) {
  numbers_.resize(meter.recent().size() + runs.back().end - runs.front().first);
  Meter::Number* end = std::ranges::copy(meter.recent(), numbers_.data()).out;
  for (const CellRun& run : runs) end = write_numbers(chunk, column, run, end);
  return {numbers_.data(), end};
}

size_t Meters::size_bytes() const {
  return standing_.meters.bucket_count() * sizeof(Followed::value_type) + standing_.heap_bytes +
         standing_.behind_text.bucket_count() * sizeof(Series);
}

}  // namespace weft
