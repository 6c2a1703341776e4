#include "query/pipeline/pipeline.hpp"

#include <algorithm>

#include "query/pipeline/bands.hpp"
#include "query/pipeline/combiner.hpp"
#include "query/pipeline/filler.hpp"
#include "query/pipeline/holds.hpp"
#include "query/pipeline/scan_cost.hpp"
#include "query/pipeline/traversal.hpp"
#include "query/pipeline/whole_times.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// The result's whole time range, when it has a row for every group and bucket in it.
TimeRange dense_times(Source& source) {
  const Plan& plan = source.plan();
  const Buckets& buckets = plan.aggregation->buckets;
  TimeRange times = plan.selection.times;
  if (!times.empty() && buckets.count_in(times) > 1) {
    const bool holds = source.feeds(Aggregate::Input::Holds);
    if (holds && times.last == kMaxTime) times.last = end_of_holds(source);
    if (!times.empty()) times = source.closed_times(times, holds ? FailedRows::Blanked : FailedRows::Dropped);
  }
  const size_t groups = plan.aggregation->combinations.empty() ? source.groups().size() : plan.selection.sensors.size();
  const double filled = times.empty() ? 0 : buckets.count_in(times) * static_cast<double>(groups);
  const size_t limit = source.resources().limits.filled_buckets;
  if (filled > static_cast<double>(limit)) {
    fail(Fault::TooLarge,
         "this would fill {:.0f} buckets, and the limit is {}; use a wider every=, a shorter range or fewer sensors",
         filled, limit);
  }
  return times;
}

/// What is left of `whole` from the plan's start on.
std::vector<Slice> slices_from_start(const Source& source, const Slice& whole) {
  const Plan& plan = source.plan();
  if (!plan.start) return {whole};
  const auto [group, time] = *plan.start;
  const TimeRange bucket = source.whole_buckets({time, time});
  const TimeRange onward =
      whole.times.intersection(plan.descending ? TimeRange{kMinTime, bucket.last} : TimeRange{bucket.first, kMaxTime});
  if (plan.order == KeyOrder::ByTime) return {{whole.groups, onward}};
  require(group < whole.groups.size(), "a plan starts at one of its groups");
  return {{whole.groups.subspan(group, 1), onward},
          {plan.descending ? whole.groups.first(group) : whole.groups.subspan(group + 1), whole.times}};
}

}  // namespace

class Pipeline::Stages {
 public:
  Stages(std::shared_ptr<const TableView> view, Plan plan, Resources resources)
      : source_(std::move(view), std::move(plan), std::move(resources)), last_(make_stages()) {}

  std::optional<Part> next() { return last_->next(); }
  [[nodiscard]] ScanCost cost() const { return combiner_ ? source_.cost() + combiner_->cost() : source_.cost(); }

 private:
  std::unique_ptr<Stage> make_stages() {
    const Plan& plan = source_.plan();
    if (source_.groups().empty() || plan.result_columns() == 0) return traverse(source_, {});
    source_.require_readings();
    const bool fills = plan.fill.kind != Fill::Kind::None;
    const bool dense = plan.aggregation && (fills || source_.feeds(Aggregate::Input::Holds));
    const TimeRange times = source_.whole_buckets(dense ? dense_times(source_) : plan.selection.times);
    if (plan.aggregation && !plan.aggregation->combinations.empty()) {
      combiner_ = std::make_shared<Combiner>(source_, times, dense);
    }

    Traversal traversal{slices_from_start(source_, {source_.groups(), times}), plan.order, plan.descending,
                        plan.rows_wanted, dense};
    const auto open = [this, times, fills](Traversal some) -> std::unique_ptr<Stage> {
      auto rows = combiner_ ? traverse(source_, std::move(some), combiner_) : traverse(source_, std::move(some));
      if (!fills || !source_.plan().aggregation) return rows;
      return std::make_unique<Filler>(combiner_ ? combiner_->combined() : source_, std::move(rows), times);
    };
    // A combiner reads by sensor anyway.
    std::unique_ptr<Stage> stage = plan.aggregation && !combiner_
                                       ? Bands::where_cheaper(source_, std::move(traversal), open)
                                       : open(std::move(traversal));
    const bool joins = fills && !plan.aggregation;
    if (joins || plan.whole_times) stage = std::make_unique<WholeTimes>(std::move(stage), plan.descending);
    if (joins) stage = std::make_unique<Filler>(source_, std::move(stage), times);
    return stage;
  }

  Source source_;
  std::shared_ptr<Combiner> combiner_;
  std::unique_ptr<Stage> last_;
};

Pipeline::Pipeline(std::shared_ptr<const TableView> view, Plan plan, Resources resources)
    : stages_(std::make_unique<Stages>(std::move(view), std::move(plan), std::move(resources))) {}

Pipeline::~Pipeline() = default;

std::optional<Chunk> Pipeline::next() {
  while (auto part = stages_->next()) {
    if (!part->chunk.empty()) return std::move(part->chunk);
  }
  return std::nullopt;
}

ScanCost Pipeline::cost() const { return stages_->cost(); }

}  // namespace weft
