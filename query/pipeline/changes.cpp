#include "query/pipeline/changes.hpp"

#include <bit>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// 1.0, 1i and true are the same, and no number is the same as any text.
bool differ(const Value& left, const Value& right) { return std::is_neq(compare(left, right)); }

uint64_t changes_within(const Column& column, const CellRun& run) {
  const uint64_t* bits = column.bits.data();
  uint64_t count = 0;
  if (run.type == ValueType::String) {
    for (size_t cell = run.first + 1; cell < run.end; ++cell) count += column.value(cell) != column.value(cell - 1);
  } else if (run.type == ValueType::Float) {
    for (size_t cell = run.first + 1; cell < run.end; ++cell) {
      count += std::bit_cast<double>(bits[cell]) != std::bit_cast<double>(bits[cell - 1]);
    }
  } else {
    for (size_t cell = run.first + 1; cell < run.end; ++cell) count += bits[cell] != bits[cell - 1];
  }
  return count;
}

}  // namespace

Changes::Changes(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
                 std::optional<Previous> previous)
    : table_(table) {
  if (previous) {
    previous_ = std::move(*previous);
    return;
  }
  constexpr auto kNewest = EdgeRequest::End::Newest;
  const Chunk chunk = source.nearest(sensors, beyond(times, kNewest), kNewest);
  for (const Column& column : chunk.columns) {
    for (size_t cell = 0; cell < column.size(); ++cell) {
      remember(previous_.cells[{chunk.sensors[column.rows[cell]], column.position}], column.value(cell));
    }
  }
}

void Changes::add(const Chunk& chunk) {
  for (const Column& column : chunk.columns) {
    if (!table_.feeds(column.position, Aggregate::Input::Changes)) continue;
    States<ChangeCount>& counts = table_.change_counts(column.position);
    const std::span<const CellRun> runs = table_.runs_of(column);
    auto run = runs.begin();
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t /*first*/, size_t end) {
      if (run == runs.end() || run->first >= end) return;
      KeptCell& kept = previous_.cells[{sensor, column.position}];
      Value before = kept.value();
      for (; run != runs.end() && run->first < end; ++run) {
        ChangeCount& count = counts.at(run->slot);
        count.has_readings = true;
        count.changes += changes_within(column, *run) + (!before.is_null() && differ(before, column.value(run->first)));
        before = column.value(run->end - 1);
      }
      remember(kept, before);
    });
  }
}

void Changes::remember(KeptCell& kept, const Value& value) {
  previous_.heap_bytes -= kept.heap_bytes();
  kept.keep(0, value);
  previous_.heap_bytes += kept.heap_bytes();
}

}  // namespace weft
