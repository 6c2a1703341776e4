#include "query/result/sensor_batches.hpp"

#include <algorithm>

#include "query/pipeline/scan_cost.hpp"

namespace weft {

SensorBatches::SensorBatches(const Result& result, bool from_start)
    : result_(result),
      descending_(result.query().descending),
      end_group_(result.group_count()),
      earlier_cost_{.via = result.query().via.value_or(KeyOrder::BySensor)} {
  if (!from_start || !result.start()) return;
  if (descending_) {
    end_group_ = std::min(result.start()->group + 1, end_group_);
  } else {
    first_group_ = result.start()->group;
  }
}

bool SensorBatches::find_table() {
  for (const size_t count = result_.tables().size(); left_.empty() && opened_ < count; ++opened_) {
    open(descending_ ? count - 1 - opened_ : opened_);
  }
  return !left_.empty();
}

void SensorBatches::open(size_t table) {
  const uint32_t offset = result_.first_group(table);
  const uint32_t first = std::max(offset, first_group_);
  const uint32_t end = std::min(result_.first_group(table + 1), end_group_);
  if (first >= end) return;
  result_.resources().throw_if_stopped();
  earlier_cost_ = cost();
  table_ = table;
  source_.emplace(result_.tables()[table].view, result_.tables()[table].plan, result_.resources());
  left_ = source_->groups().subspan(first - offset, end - first);
}

std::vector<uint32_t> SensorBatches::take(size_t most, size_t series_bytes) {
  const std::span<const uint32_t> batch = source_->first_batch(left_, most, series_bytes);
  left_ = descending_ ? left_.first(left_.size() - batch.size()) : left_.subspan(batch.size());
  return source_->sensors_of(batch);
}

std::vector<uint32_t> SensorBatches::take_all() { return source_->sensors_of(std::exchange(left_, {})); }

ScanCost SensorBatches::cost() const { return source_ ? earlier_cost_ + source_->cost() : earlier_cost_; }

}  // namespace weft
