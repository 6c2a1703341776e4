#include "store/local/summary/series_summarizer.hpp"

#include "store/model/stretches.hpp"

namespace weft {
namespace {

constexpr size_t kPieceCells = 256;
/// Rises take turns in this many slots. At most a piece's periods wait for theirs, and a few from before it.
constexpr uint32_t kRiseSlots = 2 * kPieceCells;
/// More wait only behind numbers that have given way to text.
constexpr size_t kMostOpenPeriods = kRiseSlots - kPieceCells - 1;

void hold_until(const KeptCell& cell, Time until, HeldArea& area) {
  if (cell.value().is_number()) area.hold(cell.value(), until - cell.time());
}

void append(SeriesSummary& summary, const SeriesSummary& later, SummaryParts parts) {
  const bool is_first = summary.totals.count == 0;
  summary.totals.add(later.totals);
  summary.rise.add(later.rise);
  if (!parts.ends) return;
  if (is_first) summary.first = later.first;
  hold_until(summary.last, later.first.time(), summary.area);
  summary.area.add(later.area);
  summary.deviation.add(later.deviation);
  summary.second_last = later.totals.count > 1 ? later.second_last : summary.last;
  summary.last = later.last;
}

}  // namespace

SeriesSummarizer::SeriesSummarizer(std::vector<SummaryLevel> levels, std::optional<MeterContext> context, Emit emit)
    : levels_(std::move(levels)),
      context_(std::move(context)),
      emit_(std::move(emit)),
      narrowest_(Buckets::of_width(levels_[0].width)),
      wider_(levels_.size() - 1) {
  for (const SummaryLevel& level : levels_) parts_.add(level.parts);
  if (context_ && context_->level) meter_ = Meter(*context_->level);
}

void SeriesSummarizer::add(const Chunk& chunk, const Column& column, size_t first, size_t end) {
  for (; first < end; first += kPieceCells) {
    add_piece(chunk, column, first, std::min(end, first + kPieceCells));
    const auto has_rise = [&](const Period& period) {
      return !parts_.rise || period.summary.totals.numbers == 0 || period.numbers_end + Meter::kAhead <= numbers_seen_;
    };
    while (open_.size() > 1 && has_rise(open_.front())) close_first({});
    if (open_.size() <= kMostOpenPeriods) continue;
    const Meter::Number level = finish_meter();
    meter_ = Meter(level);
    numbers_seen_ = 0;
    open_.back().knows_rise = context_.has_value();
    while (open_.size() > 1) close_first({});
  }
}

void SeriesSummarizer::add_piece(const Chunk& chunk, const Column& column, size_t first, size_t end) {
  numbers_.assign(meter_.recent().begin(), meter_.recent().end());
  const uint32_t* const rows = column.rows.data();
  while (first < end) {
    const Time time = chunk.times[rows[first]];
    if (open_.empty() || !open_.back().times.contains(time)) {
      open_.push_back({.times = narrowest_.of(time),
                       .slot = next_slot_++ % kRiseSlots,
                       .knows_rise = context_ || numbers_seen_ >= Meter::kBehind});
    }
    Period& period = open_.back();
    const auto is_inside = [&](uint32_t row) { return chunk.times[row] <= period.times.last; };
    const size_t period_end = gallop(rows + first, rows + end, is_inside) - rows;
    const auto types = column.types.begin();
    const size_t run_end =
        std::find_if(types + first, types + period_end, [&](ValueType type) { return type != types[first]; }) - types;
    add_cells(period, chunk, column, std::exchange(first, run_end), run_end);
  }
  if (parts_.rise) meter_.follow(numbers_, rises_);
}

/// They have one type.
void SeriesSummarizer::add_cells(Period& period, const Chunk& chunk, const Column& column, size_t first, size_t end) {
  const ValueType type = column.types[first];
  const auto bits = std::span(column.bits).subspan(first, end - first);
  const auto time_of = [&](size_t cell) { return chunk.times[column.rows[cell]]; };
  const auto number_of = [&](size_t cell) { return Value{type, column.bits[cell], {}}; };
  SeriesSummary run;
  run.totals.add(type, bits);
  if (parts_.ends) {
    run.first.keep(time_of(first), column.value(first));
    if (bits.size() > 1) run.second_last.keep(time_of(end - 2), column.value(end - 2));
    run.last.keep(time_of(end - 1), column.value(end - 1));
    run.deviation.add(type, bits);
    for (size_t cell = first; cell + 1 < end && type != ValueType::String; ++cell)
      run.area.hold(number_of(cell), time_of(cell + 1) - time_of(cell));
  }
  append(period.summary, run, parts_);
  for (size_t cell = first; cell < end && parts_.rise && type != ValueType::String; ++cell) {
    numbers_.push_back(Meter::Number::of(time_of(cell), number_of(cell), period.slot));
    note_reach(time_of(cell));
  }
  period.numbers_end = numbers_seen_;
}

void SeriesSummarizer::note_reach(Time time) {
  Time& behind = recent_times_[numbers_seen_ % recent_times_.size()];
  if (numbers_seen_++ >= recent_times_.size()) rise_reach_ = std::max(rise_reach_, shifted(time, -behind));
  behind = time;
}

/// Returns the number from which the meter would count on.
Meter::Number SeriesSummarizer::finish_meter() {
  for (Period& period : open_) {
    if (!context_ && period.numbers_end + Meter::kAhead > numbers_seen_) period.knows_rise = false;
  }
  numbers_.assign(meter_.recent().begin(), meter_.recent().end());
  if (context_) numbers_.insert(numbers_.end(), context_->ahead.begin(), context_->ahead.end());
  return meter_.finish(numbers_, rises_);
}

void SeriesSummarizer::finish() {
  const bool has_meter = parts_.rise && !meter_.recent().empty();
  const Meter::Number level = has_meter ? finish_meter() : Meter::Number{};
  const auto has_numbers = [](const Period& period) { return period.summary.totals.numbers != 0; };
  while (!open_.empty()) {
    const bool is_last = has_numbers(open_.front()) && std::none_of(open_.begin() + 1, open_.end(), has_numbers);
    close_first(context_ && has_meter && is_last ? level.to_value() : Value{});
  }
  for (size_t position = 1; position < levels_.size(); ++position) emit(position, wider_[position - 1], {});
}

void SeriesSummarizer::close_first(const Value& level) {
  Period& period = open_.front();
  if (parts_.rise) period.summary.rise = std::exchange(rises_.at(period.slot), {});
  period.summary.time = period.times.first;
  emit(0, period, level);
  for (size_t position = 1; position < levels_.size(); ++position) {
    Period& wider = wider_[position - 1];
    if (!wider.times.contains(period.times)) {
      emit(position, wider, {});
      wider = {.times = Buckets::of_width(levels_[position].width).of(period.times.first), .knows_rise = true};
      wider.summary.time = wider.times.first;
    }
    append(wider.summary, period.summary, levels_[position].parts);
    wider.knows_rise = wider.knows_rise && period.knows_rise;
  }
  open_.pop_front();
}

void SeriesSummarizer::emit(size_t position, const Period& period, const Value& level) {
  if (period.summary.totals.count == 0) return;
  SummaryParts parts = levels_[position].parts;
  parts.rise = parts.rise && period.knows_rise;
  emit_(position, period.summary, parts, level);
}

}  // namespace weft
