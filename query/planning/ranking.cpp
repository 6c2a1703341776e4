#include "query/planning/ranking.hpp"

#include <algorithm>

#include "query/pipeline/pipeline.hpp"
#include "store/model/positions.hpp"

namespace weft {
namespace {

struct Score {
  long double value;  ///< It holds a number of any type exactly.
  uint32_t group;
};

/// The plan's first output alone, in one bucket. It reads only what that needs.
Plan scoring_plan(Plan plan) {
  Aggregation& aggregation = *plan.aggregation;
  aggregation.buckets = Buckets::single(plan.selection.times);
  aggregation.outputs.resize(1);
  if (!aggregation.combinations.empty()) aggregation.combinations.resize(1);
  std::vector<ColumnId> columns{plan.selection.columns.front()};
  for (Filter& filter : plan.filters) {
    const ColumnId tested = plan.selection.columns[filter.column];
    filter.column = std::ranges::find(columns, tested) - columns.begin();
    if (filter.column == columns.size()) columns.push_back(tested);
  }
  plan.selection.columns = std::move(columns);
  plan.shown_columns = 1;
  plan.order = KeyOrder::BySensor;
  plan.descending = false;
  return plan;
}

/// The kept groups, best first.
std::vector<uint32_t> rank(const Ranking& ranking, const Resources& resources, TablePlan& table) {
  Reservation room(*resources.memory);
  room.resize(table.group_count() * sizeof(Score), "rank fewer sensors");
  std::vector<Score> scores;
  scores.reserve(table.group_count());
  Pipeline pipeline(table.view, scoring_plan(table.plan), resources);
  while (const std::optional<Chunk> chunk = pipeline.next()) {
    const Column& column = chunk->columns.front();
    for (size_t cell = 0; cell < column.size(); ++cell) {
      const Value value = column.value(cell);
      if (value.is_number()) scores.push_back({value.to_long_double(), chunk->sensors[column.rows[cell]]});
    }
  }
  table.ranking_cost = pipeline.cost();

  std::vector<uint32_t> kept(std::min<uint64_t>(ranking.count, scores.size()));
  const auto end = scores.begin() + static_cast<ptrdiff_t>(kept.size());
  std::ranges::partial_sort(scores, end, {}, [&](const Score& score) {
    return std::pair(ranking.greatest ? -score.value : score.value, score.group);
  });
  std::ranges::transform(scores.begin(), end, kept.begin(), &Score::group);
  return kept;
}

/// Leaves the sensors of `groups`, which become the groups from 0 on.
void keep_groups(const std::vector<uint32_t>& groups, TablePlan& table) {
  std::vector<uint32_t> new_numbers(table.group_count(), kNoPosition);
  std::vector<std::string> names;
  for (const uint32_t group : groups) {
    new_numbers[group] = names.size();
    names.emplace_back(table.group_name(group));
  }
  Plan& plan = table.plan;
  std::vector<SensorId> sensors;
  std::vector<uint32_t> group_of;
  for (uint32_t sensor = 0; sensor < plan.selection.sensors.size(); ++sensor) {
    const uint32_t group = new_numbers[table.groups.empty() ? sensor : plan.aggregation->groups[sensor]];
    if (group == kNoPosition) continue;
    sensors.push_back(plan.selection.sensors[sensor]);
    group_of.push_back(group);
  }
  plan.selection.sensors = std::move(sensors);
  plan.aggregation->groups = std::move(group_of);
  table.name_groups(std::move(names));
}

}  // namespace

void keep_ranked_groups(const Query& query, const Resources& resources, TablePlan& table) {
  if (table.plan.shown_columns == 0) return;
  std::vector<uint32_t> groups = rank(*query.ranking, resources, table);
  table.in_rank_order = !query.every;
  if (!table.in_rank_order) std::ranges::sort(groups);
  keep_groups(groups, table);
}

}  // namespace weft
