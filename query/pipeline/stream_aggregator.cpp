#include "query/pipeline/stream_aggregator.hpp"

#include <algorithm>
#include <numeric>

namespace weft {
namespace {

/// A bucket's entries here, and its row in the end.
constexpr size_t kBucketBytes = 80;

/// `slots` is by row, for the rows that count. A run has one sensor and type, and its times ascend.
std::vector<CellRun> runs_of(const Chunk& chunk, const Column& column, std::span<const uint32_t> slots) {
  std::vector<CellRun> runs;
  for (uint32_t cell = 0, before = 0; cell < column.size() && column.rows[cell] < slots.size(); ++cell) {
    const uint32_t row = column.rows[cell];
    const ValueType type = column.types[cell];
    if (type == ValueType::Null) continue;
    const bool continues = !runs.empty() && runs.back().end == cell && runs.back().type == type &&
                           slots[before] == slots[row] && chunk.sensors[before] == chunk.sensors[row] &&
                           chunk.times[before] < chunk.times[row];
    if (!continues) runs.push_back({slots[row], cell, cell, type});
    ++runs.back().end;
    before = row;
  }
  return runs;
}

}  // namespace

StreamAggregator::StreamAggregator(const Aggregation& aggregation, TimeRange times, size_t most_buckets)
    : aggregation_(aggregation), times_(times), most_buckets_(most_buckets) {
  for (const Output& output : aggregation.outputs) {
    accumulators_.push_back(output.aggregate.make(output.aggregate.setting));
  }
}

size_t StreamAggregator::add(const Chunk& chunk) {
  Buffer<uint32_t> slots;
  slots.reserve(chunk.size());
  for (const Time own_time : chunk.times) {
    const Time time = std::clamp(own_time, times_.first, times_.last);
    // A group's series tend to visit its buckets in the same order.
    if (last_slot_ < buckets_.size() && !buckets_[last_slot_].contains(time)) ++last_slot_;
    if (last_slot_ == buckets_.size() || !buckets_[last_slot_].contains(time)) {
      const TimeRange bucket = aggregation_.buckets.of(time);
      if (buckets_.size() == most_buckets_ && !slots_.contains(bucket.first)) break;
      last_slot_ = slots_.try_emplace(bucket.first, buckets_.size()).first->second;
      if (last_slot_ == buckets_.size()) buckets_.push_back(bucket);
    }
    slots.push_back(last_slot_);
  }
  for (size_t output = 0; output < accumulators_.size(); ++output) {
    const Column* column = chunk.find(aggregation_.outputs[output].column);
    if (column != nullptr) accumulators_[output]->add(chunk, *column, runs_of(chunk, *column, slots));
  }
  return slots.size();
}

size_t StreamAggregator::size_bytes() const {
  size_t bytes = buckets_.size() * (kBucketBytes + accumulators_.size() * 2 * sizeof(uint64_t));
  for (const auto& accumulator : accumulators_) bytes += accumulator->size_bytes();
  return bytes;
}

Chunk StreamAggregator::finish(uint32_t group, bool descending) {
  std::vector<uint32_t> order(buckets_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](uint32_t left, uint32_t right) {
    return descending ? buckets_[left].first > buckets_[right].first : buckets_[left].first < buckets_[right].first;
  };
  if (!std::ranges::is_sorted(order, precedes)) std::ranges::sort(order, precedes);
  Chunk chunk{Buffer<uint32_t>(order.size(), group), Buffer<Time>(order.size()), {}};
  std::ranges::transform(order, chunk.times.begin(), [&](uint32_t slot) { return buckets_[slot].first; });
  for (uint32_t output = 0; output < accumulators_.size(); ++output) {
    Column& column = chunk.columns.emplace_back(Column{.position = output});
    for (uint32_t row = 0; row < order.size(); ++row) {
      const Value value = aggregation_.outputs[output].aggregate.result(*accumulators_[output], order[row]);
      if (!value.is_null()) column.append(row, value);
    }
  }
  chunk.drop_empty_rows();
  return chunk;
}

}  // namespace weft
