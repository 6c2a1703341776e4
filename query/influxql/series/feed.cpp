#include "query/influxql/series/feed.hpp"

#include <utility>

#include "store/model/stretches.hpp"

namespace weft::influxql {

Feed::Batch::~Batch() {
  if (memory != nullptr) memory->force_resize(memory->bytes() - bytes);
  // One by one: a long chain would otherwise be freed by as deep a recursion.
  while (next && next.use_count() == 1) next = std::exchange(next->next, nullptr);
}

Feed::Feed(std::unique_ptr<Reader> reader, const Groups& groups, const Resources& resources)
    : reader_(std::move(reader)), groups_(groups), resources_(resources), memory_(*resources.memory) {}

std::optional<Feed::RowRange> Feed::Cursor::next(size_t group, size_t most) {
  const auto end_of_groups_below = [&](size_t end_group) -> uint32_t {
    const uint32_t* const sensors = batch_->chunk.sensors.data();
    const auto is_below = [&](uint32_t sensor) { return feed_->groups_.group_of(sensor) < end_group; };
    return gallop(sensors + row_, sensors + batch_->chunk.size(), is_below) - sensors;
  };
  for (row_ = end_of_groups_below(group); row_ == batch_->chunk.size(); row_ = end_of_groups_below(group)) {
    if (!batch_->next) batch_->next = feed_->load(group);
    if (!batch_->next) return std::nullopt;
    batch_ = std::shared_ptr(batch_->next);
    row_ = 0;
  }
  const uint32_t first = std::exchange(row_, std::min<size_t>(end_of_groups_below(group + 1), row_ + most));
  return first == row_ ? std::nullopt : std::optional<RowRange>({batch_->chunk, first, row_});
}

std::shared_ptr<Feed::Batch> Feed::load(size_t group) {
  constexpr std::string_view kAdvice = "narrow the time range, or select sparse fields in separate statements";
  start_.reset();
  std::optional<Chunk> chunk = reader_->next(group);
  if (!chunk) return nullptr;
  // Cursors drift apart only when one field has a long gap. Sending the query again would not help.
  if (memory_.bytes() > resources_.memory->capacity_bytes() / 2) {
    fail(Fault::TooLarge, "joining these columns needs more memory than the budget has for it; {}", kAdvice);
  }
  const size_t bytes = sizeof(Batch) + chunk->size_bytes();
  memory_.resize(memory_.bytes() + bytes, kAdvice);
  auto batch = std::make_shared<Batch>();
  batch->chunk = std::move(*chunk);
  batch->memory = &memory_;
  batch->bytes = bytes;
  return batch;
}

}  // namespace weft::influxql
