#include "store/local/scan/summary_plan.hpp"

#include <ranges>

#include "store/local/scan/local_scan.hpp"
#include "store/local/summary/summarizer.hpp"

namespace weft {
namespace {

/// A few late readings can span months. If they are this much fewer than a segment's, it pays to see on which days.
constexpr uint64_t kFewLateCellsRatio = 16;
constexpr Duration kLongOverlap = 2 * kDay;

bool has_level(const Segment& segment, Duration width, const SummaryRequest& request) {
  const SummaryField needed = rarest_field_for(request.parts);
  return static_cast<double>(width) <= request.buckets.width() && width <= request.longest_hold.value_or(kMaxTime) &&
         std::ranges::any_of(segment.quick_summaries, [&](const QuickSummaries& each) {
           return each.rows->summary_width == width && (each.fields >> static_cast<unsigned>(needed) & 1U) != 0;
         });
}

/// The parts of `whole` that are in none of `holes`, ascending.
std::vector<TimeRange> without(TimeRange whole, std::vector<TimeRange> holes) {
  std::ranges::sort(holes, {}, &TimeRange::first);
  std::vector<TimeRange> parts;
  for (const TimeRange hole : holes) {
    if (!hole.overlaps(whole)) continue;
    if (hole.first > whole.first) parts.push_back({whole.first, hole.first - 1});
    if (hole.last >= whole.last) return parts;
    whole.first = hole.last + 1;
  }
  if (!whole.empty()) parts.push_back(whole);
  return parts;
}

class Planner {
 public:
  Planner(const Snapshot& snapshot, ScanResources resources, const Tombstones& hidden, const SummaryRequest& request)
      : snapshot_(snapshot),
        resources_(resources),
        hidden_(hidden),
        request_(request),
        columns_(ColumnSet::of(request.selection.columns)),
        sensors_(request.selection.sensors) {}

  std::vector<SummarySpan> plan() {
    for (const auto& segment : snapshot_.contents->segments) {
      if (!has_summaries_for(*segment, request_) || !segment->may_have_any(columns_)) continue;
      const TimeRange wanted = segment->times.intersection(request_.selection.times)
                                   .intersection(request_.quick_times)
                                   .intersection({kMinTime, kMaxTime - 1});
      const Duration reach = request_.parts.rise ? segment->rise_reach : 0;
      const auto widened = [&](TimeRange times) {
        return TimeRange{shifted(times.first, -reach), shifted(times.last, reach)};
      };
      std::vector<TimeRange> disputed = times_of_others(*segment, widened(wanted).intersection(segment->times));
      add_hidden_times(*segment, disputed);
      std::ranges::transform(disputed, disputed.begin(), widened);
      for (const TimeRange times : without(wanted, std::move(disputed))) add_spans(segment, times, kQuickWidths.size());
    }
    std::ranges::sort(spans_, {}, [](const SummarySpan& span) { return span.times.first; });
    return std::move(spans_);
  }

 private:
  /// Where in `times` other segments or the memtables may have selected cells.
  [[nodiscard]] std::vector<TimeRange> times_of_others(const Segment& segment, TimeRange times) const {
    std::vector<TimeRange> found;
    Segments others;
    double cells = 0;
    double length = 0;
    const auto note = [&](TimeRange own, uint64_t own_cells) {
      if (!own.overlaps(times)) return false;
      length += found.emplace_back(own.intersection(times)).length();
      cells += static_cast<double>(own_cells);
      return true;
    };
    for (const auto& other : snapshot_.contents->segments) {
      if (other.get() == &segment || other->holds_summaries() || !other->may_have_any(columns_)) continue;
      if (note(other->times, other->cells)) others.push_back(other);
    }
    for (const Snapshot::Unflushed& part : snapshot_.unflushed) {
      if (part.memtable) note(part.extent.times, part.extent.cells);
    }
    const bool are_few = cells * kFewLateCellsRatio <= static_cast<double>(segment.cells);
    return are_few && length > kLongOverlap ? days_with_cells(std::move(others), times) : found;
  }

  /// In these segments and in the memtables.
  [[nodiscard]] std::vector<TimeRange> days_with_cells(Segments segments, TimeRange times) const {
    Snapshot part = snapshot_;
    part.contents = std::make_shared<TableContents>(TableContents{std::move(segments), snapshot_.contents->tombstones});
    const Selection& all = request_.selection;
    const Buckets days = Buckets::of_width(kDay);
    LocalScan scan(std::move(part), resources_,
                   {.selection = {all.sensors, all.columns, times},
                    .any_order = true,
                    .may_split_rows = true,
                    .buckets = &days,
                    .stop = request_.stop},
                   {});
    std::map<Time, TimeRange> found;
    TimeRange day = TimeRange::none();
    const auto note = [&](Time time) {
      if (!day.contains(time)) found[days.of(time).first] = day = days.of(time);
    };
    while (const std::optional<ScanStep> step = scan.next()) {
      std::ranges::for_each(step->chunk.times, note);
      std::ranges::for_each(step->summaries, note, &Summary::time);
    }
    return {std::views::values(found).begin(), std::views::values(found).end()};
  }

  void add_hidden_times(const Segment& segment, std::vector<TimeRange>& times) const {
    for (const Tombstones* tombstones : {&hidden_, &snapshot_.contents->tombstones}) {
      for (const auto& tombstone : *tombstones) {
        const auto is_selected = [&](ColumnId column) { return columns_.contains(column); };
        if (!reaches(*tombstone, segment) || std::ranges::none_of(tombstone->columns, is_selected)) continue;
        TimeRange hidden = tombstone->spans.empty() ? tombstone->times : TimeRange::none();
        for (const Tombstone::Span& span : tombstone->spans) {
          if (sensors_.of(span.sensor) != kNoPosition) hidden.extend(span.times);
        }
        if (!hidden.empty()) times.push_back(hidden);
      }
    }
  }

  /// Covers what it can of `times` with the widest of the first `levels` widths, and the rest with narrower ones.
  void add_spans(const std::shared_ptr<const Segment>& segment, TimeRange times, size_t levels) {
    if (levels == 0) return;
    const Duration width = kQuickWidths[levels - 1];
    const TimeRange whole = whole_periods(*segment, times, width);
    if (whole.empty() || !has_level(*segment, width, request_) || !request_.buckets.start_on(width, whole))
      return add_spans(segment, times, levels - 1);
    spans_.push_back({segment, width, whole});
    for (const TimeRange rest : without(times, {whole})) add_spans(segment, rest, levels - 1);
  }

  /// The part of `times` that cuts none of the segment's summaries. Those at its own ends hold nothing beyond them.
  static TimeRange whole_periods(const Segment& segment, TimeRange times, Duration width) {
    const Buckets periods = Buckets::of_width(width);
    const TimeRange first = periods.of(times.first).intersection(segment.times);
    const TimeRange last = periods.of(times.last).intersection(segment.times);
    if (first == last) return first == times ? times : TimeRange::none();
    return {first.first == times.first ? times.first : first.last + 1,
            last.last == times.last ? times.last : last.first - 1};
  }

  const Snapshot& snapshot_;
  ScanResources resources_;
  const Tombstones& hidden_;
  const SummaryRequest& request_;
  ColumnSet columns_;
  Positions<SensorId> sensors_;
  std::vector<SummarySpan> spans_;
};

}  // namespace

bool has_summaries_for(const Segment& segment, const SummaryRequest& request) {
  return !segment.quick_summaries.empty() && !segment.files->needs_repair() &&
         segment.times.intersection(request.quick_times).overlaps(request.selection.times) &&
         std::ranges::any_of(kQuickWidths, [&](Duration width) { return has_level(segment, width, request); });
}

std::vector<SummarySpan> plan_summaries(const Snapshot& snapshot, ScanResources resources, const Tombstones& hidden,
                                        const SummaryRequest& request) {
  return Planner(snapshot, resources, hidden, request).plan();
}

}  // namespace weft
