#include "store/view/summary_rules.hpp"

#include "store/model/time_grammar.hpp"
#include "store/summary_view.hpp"

namespace weft {

void check_summary_settings(const TableSettings& before, const TableSettings& after, bool has_summaries) {
  if (!after.summary) return;
  const SummarySettings& summary = *after.summary;
  if (summary.every < kSecond || summary.every % kSecond != 0 || kHour % summary.every != 0) {
    fail(Fault::Invalid, "a summary's \"every\" must be whole seconds that divide an hour, such as 1m, 5m, 15m or 1h");
  }
  if (summary.retention && *summary.retention <= after.retention.value_or(kMaxTime)) {
    fail(Fault::Invalid,
         "the summaries would expire no later than the readings; give them a longer retention, or null");
  }
  for (const auto& [name, family] : after.families) {
    if (!family.retention && !family.max_versions) continue;
    fail(Fault::Invalid,
         "a table with summaries has one retention for all its columns, but the family {} has its own retention or "
         "max_versions; set those to null, or keep that family in another table",
         in_quotes(name));
  }
  if (before.summary && has_summaries && summary.every % before.summary->every != 0) {
    fail(Fault::Invalid, "the table has summaries of {}, so \"every\" can only change to a multiple of that",
         format_duration(before.summary->every));
  }
}

void check_deletion_of_summaries(const TableView& view, const Deletion& deletion) {
  const std::optional<SummarySettings>& summary = view.settings().summary;
  if (!summary) return;
  const Selection& selection = deletion.selection;
  const auto summaries_in = [&](TimeRange times) {
    return view.summaries()->lasting_times({selection.sensors, selection.columns, times}, {});
  };
  const TimeRange times = selection.times;
  if (const TimeRange found = deletion.filters.empty() ? TimeRange::none() : summaries_in(times); !found.empty()) {
    fail(Fault::Invalid, "a filter needs the readings, and only summaries are left of the oldest; add from={}",
         format_time(found.last + 1));
  }
  for (const Time edge : {times.first, shifted(times.last, 1)}) {
    const Time start = summary_start(summary, edge);
    const TimeRange cut =
        start == edge || edge == kMinTime ? TimeRange::none() : summaries_in(whole_summaries(summary, {start, start}));
    if (cut.empty()) continue;
    fail(Fault::Invalid, "that would cut the summary from {} to {}; start or end the delete at one of those times",
         format_time(cut.first), format_time(cut.last + 1));
  }
}

}  // namespace weft
