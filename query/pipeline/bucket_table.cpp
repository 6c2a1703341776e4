#include "query/pipeline/bucket_table.hpp"

#include <algorithm>
#include <numeric>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

using Input = Aggregate::Input;

constexpr size_t kKnownBuckets = 2048;
constexpr size_t kSlotBytes = 64;  // Its key, its entry in the index, and its row.
constexpr size_t kOutputCellBytes = 16;

}  // namespace

size_t count_outputs(const Plan& plan, size_t columns) {
  if (plan.shown_columns == 0) return 0;
  return (columns * plan.aggregation->outputs.size() + plan.shown_columns - 1) / plan.shown_columns;
}

BucketTable::BucketTable(const Source& source, std::span<const uint32_t> groups,
                         std::span<const uint32_t> sparse_widths)
    : source_(source),
      aggregation_(*source.plan().aggregation),
      sparse_widths_(sparse_widths),
      columns_(source.plan().shown_columns),
      first_group_(groups.front()),
      newest_(groups.back() - groups.front() + 1) {}

Accumulator* BucketTable::ColumnFeeds::serving(const Aggregate& aggregate) const {
  const auto found = std::ranges::find_if(feeds, [&](const Feed& feed) {
    return feed.aggregate->make == aggregate.make && feed.aggregate->input == aggregate.input &&
           feed.aggregate->setting == aggregate.setting;
  });
  return found == feeds.end() ? nullptr : found->accumulator.get();
}

BucketTable::ColumnFeeds& BucketTable::add_column(uint32_t column) {
  ColumnFeeds& added = *(columns_[column] = std::make_unique<ColumnFeeds>());
  awake_.push_back(column);
  for (const uint32_t output : source_.outputs_of(column)) {
    const Aggregate& aggregate = aggregation_.outputs[output].aggregate;
    if (added.serving(aggregate) == nullptr) added.feeds.push_back({&aggregate, aggregate.make(aggregate.setting)});
    ++awake_outputs_;
  }
  return added;
}

void BucketTable::locate(const Chunk& chunk) {
  for (const Column& column : chunk.columns) wake(column.position);
  row_runs_.clear();
  const auto add_run = [&](uint32_t sensor, TimeRange bucket, uint32_t end_row) {
    row_runs_.push_back({slot_of(sensor, bucket.first), end_row});
    return true;
  };
  for_each_bucket(chunk, [&](Time time) { return bucket_of(time); }, add_run);
}

void BucketTable::add_located(const Chunk& chunk) {
  const auto takes_them = [](const Feed& feed) {
    return feed.aggregate->input != Input::Holds && feed.aggregate->input != Input::Steps &&
           feed.aggregate->input != Input::Changes;
  };
  for (const Column& column : chunk.columns) {
    const std::vector<Feed>& feeds = wake(column.position).feeds;
    if (std::ranges::none_of(feeds, takes_them)) continue;
    const std::span<const CellRun> runs = runs_of(column);
    for (const Feed& feed : feeds) {
      if (takes_them(feed)) feed.accumulator->add(chunk, column, runs);
    }
  }
}

std::span<const CellRun> BucketTable::runs_of(const Column& column) {
  cell_runs_.clear();
  const bool uniform = column.uniform_type() != ValueType::Null;
  const uint32_t* cell_rows = column.rows.data();
  const ValueType* types = column.types.data();
  const RowRun* run = row_runs_.data();
  for (uint32_t first = 0; first < column.size();) {
    run = gallop(run, std::to_address(row_runs_.cend()), [&](RowRun each) { return each.end <= cell_rows[first]; });
    uint32_t end = end_of_rows(column.rows, first, run->end);
    const ValueType type = types[first];
    if (!uniform) end = std::find_if(types + first, types + end, [&](ValueType each) { return each != type; }) - types;
    if (type != ValueType::Null) cell_runs_.push_back({own_slot(column.position, run->slot), first, end, type});
    first = end;
  }
  return cell_runs_;
}

void BucketTable::locate(std::span<const Summary> summaries) {
  summary_slots_.clear();
  for (const Summary& summary : summaries) {
    wake(summary.column);
    summary_slots_.push_back(own_slot(summary.column, slot_of(summary.sensor, bucket_of(summary.time).first)));
  }
}

void BucketTable::add_located(std::span<const Summary> summaries) {
  for (size_t place = 0; place < summaries.size(); ++place) {
    if (auto* states = static_cast<States<TotalsState>*>(find(summaries[place].column, Input::Totals))) {
      states->at(summary_slots_[place]).totals.add(summaries[place].totals);
    }
  }
}

void BucketTable::add(const SeriesSummary& summary) {
  const uint32_t slot = own_slot(summary.column, slot_of(summary.sensor, bucket_of(summary.time).first));
  for (const Feed& feed : wake(summary.column).feeds) feed.accumulator->add(slot, summary);
}

void BucketTable::add_rise(const SeriesSummary& summary) {
  if (!feeds(summary.column, Input::Steps)) return;
  rises(summary.column).at(own_slot(summary.column, slot_of(summary.sensor, summary.time))).add(summary.rise);
}

HeldArea& BucketTable::held_area(uint32_t sensor, uint32_t column, Time bucket_start) {
  return static_cast<States<HeldArea>*>(find(column, Input::Holds))
      ->at(own_slot(column, slot_of(sensor, bucket_start)));
}

size_t BucketTable::live_outputs() const {
  const size_t outputs = slots() * awake_outputs_;
  return sparse_widths_.empty() ? outputs : std::min(outputs, count_outputs(source_.plan(), sparse_cells_));
}

size_t BucketTable::size_bytes() const {
  size_t bytes = slots() * kSlotBytes + live_outputs() * kOutputCellBytes;
  for (const uint32_t column : awake_) {
    bytes += columns_[column]->own_slots.bucket_count() * sizeof(RowSlot);
    for (const Feed& feed : columns_[column]->feeds) bytes += feed.accumulator->size_bytes();
  }
  return bytes;
}

Buffer<uint32_t> BucketTable::sorted_slots() const {
  Buffer<uint32_t> places(newest_.size());
  std::transform_exclusive_scan(newest_.begin(), newest_.end(), places.begin(), 0U, std::plus(),
                                [](const Newest& newest) { return newest.slots; });
  Buffer<uint32_t> sorted(slots());
  for (uint32_t slot = 0; slot < slots(); ++slot) sorted[places[keys_[slot].first - first_group_]++] = slot;
  for (size_t group = 0; !index_.empty() && group < places.size(); ++group) {
    const auto end = sorted.begin() + places[group];
    std::ranges::sort(end - newest_[group].slots, end, {}, [&](uint32_t slot) { return keys_[slot].second; });
  }
  return sorted;
}

Chunk BucketTable::finish() {
  const Buffer<uint32_t> sorted = sorted_slots();
  Chunk chunk{Buffer<uint32_t>(slots()), Buffer<Time>(slots()), {}};
  for (size_t row = 0; row < slots(); ++row) std::tie(chunk.sensors[row], chunk.times[row]) = keys_[sorted[row]];
  const bool sparse = !sparse_widths_.empty();
  Buffer<uint32_t> rows_by_slot(sparse ? slots() : 0);
  std::vector<RowSlot> rows(sparse ? 0 : slots());
  for (uint32_t row = 0; row < rows_by_slot.size(); ++row) rows_by_slot[sorted[row]] = row;
  for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = {row, sorted[row]};
  std::vector<uint32_t> outputs;
  for (const uint32_t column : awake_) std::ranges::copy(source_.outputs_of(column), std::back_inserter(outputs));
  std::ranges::sort(outputs);
  for (const uint32_t output : outputs) {
    if (sparse) rows = own_rows(aggregation_.outputs[output].column, rows_by_slot);
    if (Column column = results_of(output, rows); column.size() != 0) chunk.columns.push_back(std::move(column));
  }
  chunk.drop_empty_rows();
  return chunk;
}

std::vector<BucketTable::RowSlot> BucketTable::own_rows(uint32_t column, std::span<const uint32_t> rows_by_slot) const {
  std::vector<RowSlot> rows(columns_[column]->own_slots.size());
  for (const auto& [slot, own] : columns_[column]->own_slots) rows[own] = {rows_by_slot[slot], own};
  std::ranges::sort(rows);
  return rows;
}

Column BucketTable::results_of(uint32_t output, std::span<const RowSlot> rows) {
  const auto& [source_column, aggregate] = aggregation_.outputs[output];
  // A bucket that a value only held through has no cells, and its count says so.
  auto* held = aggregate.when_empty == Aggregate::WhenEmpty::Zero
                   ? static_cast<States<HeldArea>*>(find(source_column, Input::Holds))
                   : nullptr;
  Column column{.position = output};
  Accumulator& states = *wake(source_column).serving(aggregate);
  if (states.size_bytes() == 0 && held == nullptr) return column;
  column.resize(rows.size());
  column.resize(0);
  for (const auto& [row, slot] : rows) {
    Value value = aggregate.result(states, slot);
    if (value.is_null() && held != nullptr && held->at(slot).whole_duration() != 0) value = Value::of_int(0);
    if (!value.is_null()) column.append(row, value);
  }
  return column;
}

Accumulator* BucketTable::find(uint32_t column, Input input) {
  for (const Feed& feed : wake(column).feeds) {
    if (feed.aggregate->input == input) return feed.accumulator.get();
  }
  return nullptr;
}

TimeRange BucketTable::bucket_of(Time time) {
  if (last_bucket_.contains(time)) return last_bucket_;
  const Buckets& buckets = aggregation_.buckets;
  if (!buckets.needs_zone()) return last_bucket_ = buckets.of(time);
  known_buckets_.resize(kKnownBuckets, TimeRange::none());
  const auto near = static_cast<int64_t>(static_cast<double>(time) * 2 / std::max(buckets.width(), 4.0));
  TimeRange& known = known_buckets_[static_cast<uint64_t>(near) % kKnownBuckets];
  if (!known.contains(time)) known = buckets.of(time);
  return last_bucket_ = known;
}

uint32_t BucketTable::slot_of(uint32_t sensor, Time bucket_start) {
  const uint32_t group = source_.group_of(sensor);
  Newest& newest = newest_[group - first_group_];
  if (newest.slots != 0 && bucket_start == newest.start) return newest.slot;
  if (newest.slots != 0 && bucket_start < newest.start) {
    // A group's sensors tend to visit its buckets in the same order.
    const Key key{group, bucket_start};
    if (keys_[successors_[revisited_]] != key) {
      if (index_.empty()) index_.reserve(slots());
      for (uint32_t slot = index_.size(); slot < slots(); ++slot) index_.emplace(keys_[slot], slot);
      const auto [known, is_new] = index_.try_emplace(key, slots());
      if (is_new) add_slot(key);
      successors_[revisited_] = known->second;
    }
    return revisited_ = successors_[revisited_];
  }
  newest.start = bucket_start;
  return newest.slot = add_slot({group, bucket_start});
}

uint32_t BucketTable::add_slot(Key key) {
  ++newest_[key.first - first_group_].slots;
  if (!sparse_widths_.empty()) sparse_cells_ += sparse_widths_[key.first];
  keys_.push_back(key);
  successors_.push_back(0);
  return slots() - 1;
}

}  // namespace weft
