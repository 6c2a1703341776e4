#include "query/pipeline/filler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

using WhenEmpty = Aggregate::WhenEmpty;

/// Few enough to stay in a core's cache while they are laid out.
constexpr size_t kCellsPerPart = 8192;

uint64_t distance(Time first, Time last) { return static_cast<uint64_t>(last) - static_cast<uint64_t>(first); }

Value constant_for(WhenEmpty when_empty, const Fill& fill) {
  if (when_empty == WhenEmpty::Zero) return Value::of_int(0);
  return when_empty == WhenEmpty::ZeroSeconds ? Value::of_float(0) : fill.number;
}

}  // namespace

Filler::Filler(Source& source, std::unique_ptr<Stage> input, TimeRange whole)
    : source_(source), fill_(source.plan().fill), input_(std::move(input)) {
  if (fill_.kind == Fill::Kind::Previous || fill_.kind == Fill::Kind::Linear) {
    before_.emplace(source, EdgeRequest::End::Newest, whole);
  }
  if (fill_.kind == Fill::Kind::Linear) after_.emplace(source, EdgeRequest::End::Oldest, whole);
}

std::optional<Part> Filler::next() {
  if (unfilled_.empty() && !load_part()) return std::nullopt;
  source_.throw_if_stopped();
  const Plan& plan = source_.plan();
  const auto groups = part_->slice.groups;
  // A part of buckets was cut to fit. One of readings can swell by as many times as it has sensors.
  size_t count = unfilled_.size();
  if (!plan.aggregation) count = std::clamp<size_t>(kCellsPerPart / (groups.size() * plan.result_columns()), 1, count);
  const auto times = plan.descending ? unfilled_.last(count) : unfilled_.first(count);
  unfilled_ = plan.descending ? unfilled_.first(unfilled_.size() - count) : unfilled_.subspan(count);

  Part filled{part_->slice, {Buffer<uint32_t>(groups.size() * count), Buffer<Time>(groups.size() * count), {}}};
  for (size_t place = 0; place < groups.size(); ++place) {
    std::fill_n(&filled.chunk.sensors[place * count], count, groups[place]);
    std::ranges::copy(times, &filled.chunk.times[place * count]);
  }
  for (uint32_t id = 0; id < plan.result_columns(); ++id) filled.chunk.columns.push_back(fill_column(id, times));
  return filled;
}

bool Filler::load_part() {
  if (part_ && before_) before_->pass(part_->chunk);
  if (part_ && after_) after_->pass(part_->chunk);
  part_ = input_->next();
  if (!part_) return false;
  if (before_) before_->move_to(part_->slice);
  if (after_) after_->move_to(part_->slice);
  times_ = times_to_fill();
  unfilled_ = times_;
  return true;
}

std::vector<Time> Filler::times_to_fill() const {
  std::vector<Time> times;
  if (const auto& aggregation = source_.plan().aggregation) {
    for (TimeRange left = part_->slice.times; !left.empty();) {
      times.push_back(left.first);
      left = left.intersection(beyond(aggregation->buckets.of(left.first), EdgeRequest::End::Oldest));
    }
    return times;
  }
  times.assign(part_->chunk.times.begin(), part_->chunk.times.end());
  std::ranges::stable_sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

Column Filler::fill_column(uint32_t id, std::span<const Time> times) const {
  const Chunk& chunk = part_->chunk;
  const Column no_cells;
  const Column& cells = chunk.find(id) != nullptr ? *chunk.find(id) : no_cells;
  const WhenEmpty when_empty = source_.plan().when_empty(id);
  const Value constant = constant_for(when_empty, fill_);
  const bool is_angle = source_.plan().is_angle(id);
  const bool from_neighbours = before_ && when_empty == WhenEmpty::AnyFill;
  const auto neighbour = [id](const std::optional<Neighbours>& side, uint32_t group) {
    return side ? Point{side->of(group, id).time(), side->of(group, id).value()} : Point{};
  };

  Column filled{.position = id};
  filled.resize(part_->slice.groups.size() * times.size());
  std::iota(filled.rows.begin(), filled.rows.end(), 0U);
  size_t next_row = 0;
  const auto put = [&](const Value& value) {
    filled.types[next_row] = value.type;
    filled.bits[next_row++] = value.type == ValueType::String ? store_text(filled.strings, value.text) : value.bits;
  };
  const auto fill_group = [&](uint32_t group, size_t first, size_t end) {
    const auto point = [&](size_t cell) { return Point{chunk.times[cells.rows[cell]], cells.value(cell)}; };
    const auto rows = std::span(cells.rows).subspan(first, end - first);
    size_t cell =
        first + (std::ranges::lower_bound(rows, times.front(), {}, [&](uint32_t row) { return chunk.times[row]; }) -
                 rows.begin());
    Point before = cell > first ? point(cell - 1) : neighbour(before_, group);
    Point after = cell < end ? point(cell) : neighbour(after_, group);
    for (const Time time : times) {
      if (cell < end && after.time == time) {
        put(after.value);
        before = after;
        after = ++cell < end ? point(cell) : neighbour(after_, group);
      } else {
        put(from_neighbours ? fill_in(before, time, after, is_angle) : constant);
      }
    }
  };
  uint32_t next_group = part_->slice.groups.front();
  for_each_sensor(chunk, cells, [&](uint32_t group, size_t first, size_t end) {
    while (next_group < group) fill_group(next_group++, 0, 0);
    fill_group(next_group++, first, end);
  });
  while (next_group <= part_->slice.groups.back()) fill_group(next_group++, 0, 0);
  return filled;
}

inline Value Filler::fill_in(const Point& before, Time time, const Point& after, bool is_angle) const {
  const uint64_t age = distance(before.time, time);
  const uint64_t gap = fill_.kind == Fill::Kind::Previous ? age : distance(before.time, after.time);
  if (fill_.limit && gap > static_cast<uint64_t>(*fill_.limit)) return {};
  if (fill_.kind == Fill::Kind::Previous) return before.value;
  if (!before.value.is_number() || !after.value.is_number()) return {};
  const double part = gap == 0 ? 0 : static_cast<double>(age) / static_cast<double>(gap);
  const double from = before.value.to_double();
  const double to = after.value.to_double();
  // The shorter way round.
  return is_angle ? as_bearing(from + part * std::remainder(to - from, 360))
                  : Value::of_float(std::lerp(from, to, part));
}

}  // namespace weft
