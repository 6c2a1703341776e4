#include "query/pipeline/combiner.hpp"

#include "query/pipeline/aggregator.hpp"
#include "query/pipeline/filler.hpp"
#include "query/pipeline/scan_cost.hpp"
#include "query/pipeline/traversal.hpp"

namespace weft {
namespace {

/// The plan for some of its sensors, each as a group of its own.
Plan first_step(const Plan& plan, std::span<const uint32_t> sensors) {
  Plan each{.selection = {{}, plan.selection.columns, plan.selection.times},
            .shown_columns = plan.shown_columns,
            .filters = plan.filters,
            .predicate = plan.predicate,
            .aggregation = Aggregation{plan.aggregation->buckets, plan.aggregation->outputs},
            .fill = plan.fill,
            .order = KeyOrder::BySensor,
            .via = plan.via};
  for (const uint32_t sensor : sensors) each.selection.sensors.push_back(plan.selection.sensors[sensor]);
  return each;
}

Plan second_step(const Plan& plan) {
  const Aggregation& aggregation = *plan.aggregation;
  Plan combined{.selection = {plan.selection.sensors, {}, plan.selection.times},
                .aggregation = Aggregation{aggregation.buckets, {}, aggregation.groups},
                .fill = {Fill::Kind::Null},
                .descending = plan.descending};
  for (const Aggregate& combination : aggregation.combinations) {
    combined.selection.columns.push_back(plan.selection.columns[plan.source_of(combined.shown_columns)]);
    combined.aggregation->outputs.push_back({combined.shown_columns++, combination});
  }
  return combined;
}

}  // namespace

Combiner::Combiner(Source& source, TimeRange whole, bool dense)
    : source_(source),
      whole_(whole),
      dense_(dense),
      combined_(source.view(), second_step(source.plan()), source.resources()),
      max_rows_(Aggregator(combined_).max_rows()),
      room_(*source.resources().memory) {}

std::optional<Chunk> Combiner::aggregate(const Slice& slice, bool divisible) {
  room_.force_resize(0);
  const std::vector<uint32_t> sensors = source_.sensors_of(slice.groups);
  Source each(source_.view(), first_step(source_.plan(), sensors), source_.resources());
  std::unique_ptr<Stage> rows = traverse(each, {.slices = {{each.groups(), slice.times}},
                                                .order = KeyOrder::BySensor,
                                                .rows_wanted = UINT64_MAX,
                                                .dense = dense_});
  if (each.plan().fill.kind != Fill::Kind::None) rows = std::make_unique<Filler>(each, std::move(rows), whole_);

  BucketTable table(combined_, slice.groups);
  bool fits = true;
  for (std::optional<Part> part; fits && (part = rows->next());) {
    for (uint32_t& sensor : part->chunk.sensors) sensor = sensors[sensor];
    table.locate(part->chunk);
    table.add_located(part->chunk);
    fits = !divisible || table.size_bytes() <= source_.stage_bytes();
    if (fits) room_.resize(table.size_bytes(), "combine fewer columns or aggregates");
  }
  cost_ = cost_ + each.cost();
  return fits ? std::optional(table.finish()) : std::nullopt;
}

}  // namespace weft
