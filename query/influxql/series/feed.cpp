#include "query/influxql/series/feed.hpp"

#include <algorithm>
#include <numeric>

#include "query/output/row_order.hpp"

namespace weft::influxql {
namespace {

constexpr std::string_view kAdvice = "narrow the time range, or select sparse fields in separate statements";
/// Up to so many of each sensor's first or last readings are looked up, not scanned for.
constexpr uint64_t kMaxEdgeVersions = 16;
constexpr size_t kMaxEdgeCells = 1U << 16U;

}  // namespace

Feed::Batch::~Batch() {
  memory.force_resize(memory.bytes() - bytes);
  // One by one: a long chain would otherwise be freed by as deep a recursion.
  while (next && next.use_count() == 1) next = std::exchange(next->next, nullptr);
}

Feed::Feed(const Groups& groups, FeedRequest request, const Resources& resources)
    : groups_(groups),
      request_(std::move(request)),
      resources_(resources),
      memory_(*resources.memory),
      groups_per_run_(groups.size()),
      start_(std::make_shared<Batch>(memory_)) {}

Feed::Cursor Feed::cursor() { return {*this, start_}; }

bool Feed::Cursor::seek(size_t group) {
  while (true) {
    const Buffer<uint32_t>& groups = batch_->groups;
    position_ = std::lower_bound(groups.begin() + position_, groups.end(), group) - groups.begin();
    if (position_ < groups.size()) return groups[position_] == group;
    if (!batch_->next) batch_->next = feed_->load(group);
    if (!batch_->next) return false;
    batch_ = std::shared_ptr(batch_->next);
    position_ = 0;
  }
}

std::shared_ptr<Feed::Batch> Feed::load(size_t group) {
  start_.reset();
  std::optional<Chunk> chunk;
  if (group >= run_->end_group) chunk = start_run(group);
  if (pipeline_) chunk = pipeline_->next();
  if (chunk) return batch_of(std::move(*chunk));
  pipeline_.reset();
  return nullptr;
}

std::optional<Chunk> Feed::start_run(size_t first_group) {
  pipeline_.reset();
  choose_run(first_group);
  // The store yields readings by sensor or by time, so those of several groups can only be sorted in memory.
  while (!request_.aggregation) {
    if (auto chunk = read_whole_run()) return chunk;
    if (run_->size() == 1) break;
    groups_per_run_ = std::max<size_t>(1, (run_->size()) / 8);
    choose_run(first_group);
  }
  pipeline_.emplace(groups_.measurement().view(), plan_run(), resources_);
  return std::nullopt;
}

void Feed::choose_run(size_t first_group) {
  Run run{first_group, std::min(first_group + groups_per_run_, groups_.size())};
  std::vector<std::pair<uint32_t, uint32_t>> members;
  for (size_t group = run.first_group; group < run.end_group; ++group) {
    for (const uint32_t sensor : groups_.members(group)) members.emplace_back(sensor, group);
  }
  std::ranges::sort(members);
  for (const auto& [sensor, group] : members) {
    run.sensors.push_back(sensor);
    run.groups.push_back(group);
  }
  run_ = std::make_shared<Run>(std::move(run));
}

Plan Feed::plan_run() const {
  Plan plan = groups_.sensors().plan(run_->sensors, request_.columns, request_.times);
  plan.descending = request_.descending;
  plan.aggregation = request_.aggregation;
  if (plan.aggregation) {
    plan.order = KeyOrder::BySensor;
    for (const uint32_t group : run_->groups) {
      plan.aggregation->groups.push_back(plan.descending ? run_->end_group - 1 - group : group - run_->first_group);
    }
  }
  return plan;
}

std::optional<Chunk> Feed::read_whole_run() {
  const std::shared_ptr<const TableView>& view = groups_.measurement().view();
  if (request_.rows_per_group <= kMaxEdgeVersions && !groups_.sensors().tests_rows()) {
    if (run_->sensors.size() * request_.columns.size() * request_.rows_per_group > kMaxEdgeCells) return std::nullopt;
    return view->edge({plan_run().selection, request_.descending ? EdgeRequest::End::Newest : EdgeRequest::End::Oldest,
                       static_cast<uint32_t>(request_.rows_per_group), resources_.stop});
  }
  if (run_->size() == 1) return std::nullopt;

  Plan plan = plan_run();
  plan.order = KeyOrder::BySensor;
  plan.descending = false;
  Pipeline pipeline(view, std::move(plan), resources_);
  Reservation memory(*resources_.memory);
  std::vector<Chunk> chunks;
  while (std::optional<Chunk> chunk = pipeline.next()) {
    const size_t bytes = memory.bytes() + 2 * chunk->size_bytes();  // Merging copies them.
    if (bytes > resources_.stage_bytes() || !memory.try_resize(bytes)) return std::nullopt;
    chunks.push_back(std::move(*chunk));
  }
  return chunks.empty() ? Chunk{} : merge_chunks(std::move(chunks));
}

std::shared_ptr<Feed::Batch> Feed::batch_of(Chunk chunk) {
  // Cursors drift apart only when one field has a long gap. Sending the query again would not help.
  if (memory_.bytes() > resources_.memory->capacity_bytes() / 2) {
    fail(Fault::TooLarge, "joining these columns needs more memory than the budget has for it; {}", kAdvice);
  }
  const size_t columns = request_.aggregation ? request_.aggregation->outputs.size() : request_.columns.size();
  auto batch = std::make_shared<Batch>(memory_);
  batch->run = run_;
  batch->chunk = std::move(chunk);
  const Chunk& rows = batch->chunk;
  size_t bytes = sizeof(Batch) + rows.size_bytes() + rows.size() * 2 * sizeof(uint32_t);
  for (size_t column = 0; column < columns; ++column) bytes += batch->columns.emplace_back(rows, column).size_bytes();
  memory_.resize(memory_.bytes() + bytes, kAdvice);
  batch->bytes = bytes;
  put_in_order(*batch);
  return batch;
}

void Feed::put_in_order(Batch& batch) const {
  const Chunk& rows = batch.chunk;
  const Run& run = *run_;
  const auto group_of = [&](uint32_t row) -> size_t {
    const uint32_t sensor = rows.sensors[row];
    if (!request_.aggregation) return run.groups[sensor];
    return request_.descending ? run.end_group - 1 - sensor : run.first_group + sensor;
  };
  batch.order = rows_in_order(rows, request_.aggregation ? KeyOrder::BySensor : KeyOrder::ByTime);
  if (request_.descending) std::ranges::reverse(batch.order);
  if (!request_.aggregation && run.size() > 1) {
    std::vector<uint32_t> starts(run.size() + 1);
    for (const uint32_t row : batch.order) ++starts[group_of(row) - run.first_group + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Buffer<uint32_t> by_group(rows.size());
    for (const uint32_t row : batch.order) by_group[starts[group_of(row) - run.first_group]++] = row;
    batch.order = std::move(by_group);
  }
  batch.groups.resize(rows.size());
  std::ranges::transform(batch.order, batch.groups.begin(), group_of);
}

}  // namespace weft::influxql
