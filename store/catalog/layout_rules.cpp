#include "store/catalog/layout_rules.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "store/model/time_grammar.hpp"

namespace weft {

LayoutRules::LayoutRules(const Batch& batch, const Batch::Layout& layout, const TableName& table,
                         const TableSettings& settings, Time now, Time retention_now)
    : times{kMinTime, shifted(now, settings.max_future)} {
  if (!settings.strict && !settings.retention && !settings.summary && settings.families.empty()) return;

  // A row is let in while any of its cells is within its family's retention.
  times.first = kMaxTime;
  for (const Field field : batch.fields(layout)) {
    const std::string_view column = batch.name_text(batch.columns()[field.column()]);
    const std::string_view family = family_of(column);
    const auto retention = settings.of_family(family).retention;
    times.first = std::min(times.first, retention ? shifted(retention_now, -*retention) : kMinTime);
    if (retention) shortest_retention = std::min(*retention, shortest_retention.value_or(kMaxTime));
    if (settings.strict && !settings.families.contains(family)) {
      refusal = fmt::format(
          "table {} is strict, and the family {} of column {} is not declared; add it to the table's families",
          in_quotes(table.table), in_quotes(family), in_quotes(column));
    }
  }
  if (settings.summary) times.first = std::max(times.first, settings.summary->until);
}

std::string time_refusal(Time time, TimeRange allowed, const TableName& table, const TableSettings& settings,
                         Time retention_now) {
  const std::string name = in_quotes(table.table);
  if (time > allowed.last) {
    return fmt::format(
        "its time is further ahead than the max_future of table {}, {}; check the sender's clock and precision", name,
        format_duration(settings.max_future));
  }
  if (settings.summary && settings.summary->until == allowed.first)
    return fmt::format("table {} has only summaries of the times before {}", name, format_time(allowed.first));
  return fmt::format("its time is older than the retention of table {}, {}", name,
                     format_duration(retention_now - allowed.first));
}

}  // namespace weft
