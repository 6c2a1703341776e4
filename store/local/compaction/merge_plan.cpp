#include "store/local/compaction/merge_plan.hpp"

#include "store/local/segment/windows.hpp"

namespace weft {
namespace {

constexpr uint64_t kWindowCells = 16'000'000;
constexpr size_t kManyGenerations = 32;
constexpr size_t kMostSegments = 64;
/// Merging so few cells costs next to nothing, so it is done sooner, and whatever the sizes.
constexpr uint64_t kSmallCells = 256 * 1024;
constexpr size_t kManySmallGenerations = 6;
/// An older segment joins a merge if it has at most so many times the cells of all the newer ones. The ratio is 1
/// while writes go on, but higher once they have settled, and for the newest few, which may be the small end of a
/// burst.
constexpr uint64_t kSettledSizeRatio = 8;
constexpr uint64_t kBurstSizeRatio = 4;
constexpr size_t kBurstGenerations = 4;

/// Windows that share a segment go together, so no segment overlaps any of another group.
std::vector<Merge> group_by_window(const Segments& segments, uint64_t segment_bytes) {
  const std::vector<TimeRange> windows = windows_for_merging(segments, segment_bytes);
  Segments by_time = segments;
  std::ranges::sort(by_time, {}, [](const auto& segment) { return segment->times.first; });

  std::vector<Merge> groups;
  auto window = windows.begin();
  for (const auto& segment : by_time) {
    if (groups.empty() || segment->times.first > groups.back().windows.back().last) groups.emplace_back();
    groups.back().inputs.push_back(segment);
    for (; window != windows.end() && window->first <= segment->times.last; ++window)
      groups.back().windows.push_back(*window);
  }
  for (Merge& group : groups) std::ranges::stable_sort(group.inputs, {}, &Segment::generation);
  return groups;
}

/// How many of a group's newest segments to merge: those that are not much larger than all the newer ones together.
/// The segments of one generation do not overlap, so they count as one.
size_t newest_to_merge(const Segments& inputs, const MergeRules& rules) {
  if (rules.fully) return inputs.size();
  const bool is_settled = rules.is_settled(*inputs.back());
  size_t count = 0;
  size_t generations = 0;
  uint64_t cells = 0;
  for (auto next = inputs.rbegin(); next != inputs.rend(); ++next, ++count) {
    const bool same_flush = count > 0 && (*next)->generation == next[-1]->generation;
    const uint64_t unsettled_ratio = generations < kBurstGenerations ? kBurstSizeRatio : 1;
    const uint64_t most_cells = std::max(kSmallCells, cells * (is_settled ? kSettledSizeRatio : unsettled_ratio));
    if (count > 0 && !same_flush && (*next)->cells > most_cells) break;
    cells += (*next)->cells;
    generations += same_flush ? 0 : 1;
  }
  const size_t enough_generations = cells <= 2 * kSmallCells ? kManySmallGenerations : kManyGenerations;
  if (is_settled || generations >= enough_generations) return count;
  return inputs.size() >= kMostSegments ? inputs.size() : 0;
}

/// How many of the newest segments to merge because the oldest of them has to be rewritten anyway, and the rest add
/// little to that. Otherwise a renamed sensor would lie over its table's quick summaries for good.
size_t newest_to_take_along(const Segments& inputs, const MergeRules& rules) {
  size_t count = 0;
  uint64_t newer_cells = 0;
  for (auto next = inputs.rbegin(); next != inputs.rend(); newer_cells += (*next++)->cells) {
    if (newer_cells > 0 && newer_cells <= (*next)->cells && rules.is_due(**next)) count = next - inputs.rbegin() + 1;
  }
  return count;
}

/// How many of the newest segments can be merged, whether they should or not.
size_t newest_that_fit(const Segments& inputs, uint64_t most_bytes) {
  size_t count = 0;
  uint64_t bytes = 0;
  for (auto next = inputs.rbegin(); next != inputs.rend(); ++next, ++count) {
    bytes += (*next)->size_bytes();
    if (bytes > most_bytes || (*next)->is_unreadable()) break;
  }
  return count;
}

/// Whether the merge would gain nothing: each input has been compacted before, and is alone in its windows.
bool is_merged(const Merge& merge) {
  return merge.inputs.size() <= merge.windows.size() && std::ranges::all_of(merge.inputs, [&](const auto& segment) {
           const auto shares_window = [&](const auto& other) {
             return other != segment && std::ranges::any_of(merge.windows, [&](TimeRange window) {
                      return window.overlaps(segment->times) && window.overlaps(other->times);
                    });
           };
           return segment->compacted_at != kMinTime && std::ranges::none_of(merge.inputs, shares_window);
         });
}

}  // namespace

std::vector<TimeRange> windows_for_merging(const Segments& segments, uint64_t segment_bytes) {
  std::vector<CellSpread> spreads;
  for (const auto& segment : segments) {
    // Long text fills a window sooner than its number of cells says.
    spreads.push_back({segment->times, std::max(segment->cells, segment->size_bytes() * kWindowCells / segment_bytes)});
  }
  return choose_windows(spreads, kWindowCells);
}

std::vector<Merge> plan_merges(const Segments& segments, const MergeRules& rules) {
  std::vector<Merge> merges;
  for (const Merge& group : group_by_window(segments, rules.segment_bytes)) {
    const Segments candidates(group.inputs.end() - newest_that_fit(group.inputs, rules.most_bytes), group.inputs.end());
    const size_t count =
        candidates.empty() ? 0 : std::max(newest_to_merge(candidates, rules), newest_to_take_along(candidates, rules));
    auto first_merged = group.inputs.end() - count;
    Merge newest{{first_merged, group.inputs.end()}, group.windows};
    if (is_merged(newest)) {
      first_merged = group.inputs.end();
    } else {
      merges.push_back(std::move(newest));
    }
    for (const auto& segment : std::span(group.inputs.begin(), first_merged)) {
      if (rules.is_due(*segment)) merges.push_back({{segment}, {segment->times}});
    }
  }
  return merges;
}

}  // namespace weft
