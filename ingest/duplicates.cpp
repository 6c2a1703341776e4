#include "ingest/duplicates.hpp"

#include <algorithm>
#include <bit>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr size_t kMostSampledSpans = 512;
/// Rows are suspected by spans of 17 ms, so that the times which one may move to are watched as well.
constexpr unsigned kSpanBits = 24;
constexpr Duration kSpan = Duration{1} << kSpanBits;
constexpr uint64_t kLowBits = kSpan - 1;

/// The finaliser of SplitMix64, over both.
uint64_t mixed(uint64_t first, uint64_t second) {
  uint64_t hash = std::rotl(first, 29) * 0x9E3779B97F4A7C15U + second;
  hash = (hash ^ hash >> 30U) * 0xBF58476D1CE4E5B9U;
  hash = (hash ^ hash >> 27U) * 0x94D049BB133111EBU;
  return hash ^ hash >> 31U;
}

uint64_t cell_key(uint64_t sensor, uint64_t column, Time time) { return mixed(mixed(sensor, column), time); }

/// Gives its memory back, which `clear` does not.
template <typename Container>
void release(Container& container) {
  container = Container(container.get_allocator());
}

[[noreturn]] void fail_for_conflict(uint64_t first_line, uint64_t line, std::string_view sensor,
                                    std::string_view column, Time time) {
  const cctz::time_point<std::chrono::nanoseconds> moment{std::chrono::nanoseconds(time)};
  fail(Fault::Invalid,
       "lines {} and {} give {} of sensor {} different values at {}, so nothing was stored; name a column that tells "
       "them apart with sensor_key or column_key, give tz=ZONE if the clocks went back, or choose duplicates=last to "
       "store the later value or duplicates=keep to store both",
       first_line, line, Quoted{column}, Quoted{sensor}, cctz::format("%Y-%m-%dT%H:%M:%E*SZ", moment, {}));
}

}  // namespace

Duplicates::Duplicates(DuplicatePolicy policy, bool is_wide, std::pmr::memory_resource& memory)
    : policy_(policy),
      is_wide_(is_wide),
      series_(&memory),
      suspects_(&memory),
      listed_(&memory),
      cells_(&memory),
      moved_(&memory) {}

uint64_t Duplicates::span_key(uint64_t sensor, Time time) const {
  return mixed(is_wide_ ? 0 : sensor, static_cast<uint64_t>(time) >> kSpanBits) & ~kLowBits;
}

void Duplicates::outline(uint64_t sensor, uint64_t column, Time time, uint64_t content) {
  if (stage_ == Stage::Repeats) {
    listed_.push_back({span_key(sensor, time) | (cell_key(sensor, column, time) & kLowBits), content});
    return;
  }
  TimeRange& seen = series_.try_emplace(std::rotl(sensor, 1) ^ column, TimeRange::none()).first->second;
  if (seen.contains(time)) {
    has_repeats_ = true;
    if (suspects_.size() < kMostSampledSpans) suspects_.insert(span_key(sensor, time));
  }
  seen.extend({time, time});
}

void Duplicates::hash_names(const Batch& batch) {
  if (std::exchange(generation_, batch.generation()) != batch.generation()) {
    sensor_hashes_.clear();
    column_hashes_.clear();
  }
  for (const Batch::Name& sensor : batch.sensors().subspan(sensor_hashes_.size())) {
    sensor_hashes_.push_back(sensor_hash(hash_text(batch.tables()[sensor.table].table), batch.name_text(sensor)));
  }
  for (const Batch::Name& column : batch.columns().subspan(column_hashes_.size())) {
    column_hashes_.push_back(hash_text(batch.name_text(column)));
  }
}

void Duplicates::hash_open_row(const Batch& batch) {
  open_.clear();
  const uint64_t* bits = batch.values().last(batch.open_fields().size()).data();
  for (const Field field : batch.open_fields()) {
    const uint64_t value = field.type() == ValueType::String ? hash_text(stored_text(batch.strings(), *bits)) : *bits;
    open_.push_back({column_hashes_[field.column()], mixed(static_cast<uint64_t>(field.type()), value)});
    ++bits;
  }
}

Time Duplicates::place(const Batch& batch, uint32_t sensor_slot, Time time, uint64_t line) {
  hash_names(batch);
  const uint64_t sensor = sensor_hashes_[sensor_slot];
  if (stage_ < Stage::Cells) {
    hash_open_row(batch);
    for (const OpenCell& cell : open_) outline(sensor, cell.column, time, cell.value);
  }
  const bool keeps = policy_ == DuplicatePolicy::Keep;
  if (takes_outlines() || (keeps && stage_ != Stage::Done)) return time;
  if (!suspects_.contains(span_key(sensor, time)) &&
      !(keeps && suspects_.contains(span_key(sensor, shifted(time, -kSpan))))) {
    return time;
  }

  hash_open_row(batch);
  if (size_t place = 0; const Cell* earlier = rival(sensor, time, place)) {
    const Batch::Name& name = batch.sensors()[sensor_slot];
    const Batch::Name& column = batch.columns()[batch.open_fields()[place].column()];
    if (!keeps) fail_for_conflict(earlier->line, line, batch.name_text(name), batch.name_text(column), time);
    uint64_t row = mixed(sensor, time);
    for (const OpenCell& cell : open_) row += mixed(cell.column, cell.value);
    const auto [moved, is_new] = moved_.try_emplace(row);
    if (is_new) moved->second = free_time(sensor, time);
    time = moved->second;
  }
  // Of a row's own two cells for one column, the later is stored.
  for (auto cell = open_.rbegin(); cell != open_.rend(); ++cell) {
    cells_.try_emplace(cell_key(sensor, cell->column, time), Cell{cell->value, line, shifted(time, 1)});
  }
  return time;
}

Duplicates::Cell* Duplicates::rival(uint64_t sensor, Time time, size_t& place) {
  for (place = 0; place < open_.size(); ++place) {
    const auto found = cells_.find(cell_key(sensor, open_[place].column, time));
    if (found != cells_.end() && found->second.value != open_[place].value) return &found->second;
  }
  return nullptr;
}

Time Duplicates::free_time(uint64_t sensor, Time time) {
  size_t place = 0;
  Time free = time;
  for (const Cell* taken = nullptr; free < kMaxTime && (taken = rival(sensor, free, place)) != nullptr;) {
    free = taken->next_free;
  }
  // Shortens the way, which many rows at one time would otherwise each walk in full.
  while (time < free) time = std::exchange(rival(sensor, time, place)->next_free, free);
  return free;
}

void Duplicates::suspect_repeats() {
  std::ranges::sort(listed_);
  has_repeats_ = false;
  for (size_t i = 1; i < listed_.size(); ++i) {
    if (listed_[i].key != listed_[i - 1].key) continue;
    has_repeats_ = true;
    if (listed_[i].content != listed_[i - 1].content) suspects_.insert(listed_[i].key & ~kLowBits);
  }
  release(listed_);
}

void Duplicates::end_pass() {
  release(series_);
  release(cells_);
  if (stage_ == Stage::Order && suspects_.size() == kMostSampledSpans) {
    has_repeats_ = false;
    stage_ = Stage::Sample;
    return;
  }
  if (stage_ == Stage::Repeats) suspect_repeats();
  if (!takes_outlines()) release(suspects_);
  if (stage_ == Stage::Sample && has_repeats_) {
    stage_ = Stage::Repeats;
  } else {
    stage_ = suspects_.empty() || policy_ == DuplicatePolicy::Keep ? Stage::Done : Stage::Cells;
  }
}

void Duplicates::restart() {
  release(series_);
  release(suspects_);
  has_repeats_ = false;
}

}  // namespace weft
