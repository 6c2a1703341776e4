#include "daemon/alerts/sensor_batch.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

namespace weft::alerting {
namespace {

void sort_uniquely(SensorBatch::Positions& positions) {
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
}

}  // namespace

SensorBatch::SensorBatch(const TableName& table, const std::shared_ptr<const TableView>& view,
                         std::span<const SensorId> sensors)
    : table_(table), view_(view), sensors_(sensors) {
  names_.reserve(sensors.size());
  for (const SensorId sensor : sensors) names_.push_back(view->sensor_name(sensor));
}

const SensorBatch::Positions& SensorBatch::selected_by(const Rule& rule) {
  const auto found = selected_.find(rule.sensors_key);
  if (found != selected_.end()) return found->second;
  return selected_.emplace(rule.sensors_key, select(rule.selectors())).first->second;
}

SensorBatch::Positions SensorBatch::select(const Selectors& selectors) {
  const SensorSelector& wanted = selectors.sensors;
  std::optional<Positions> chosen;
  if (!wanted.ids.empty()) {
    chosen.emplace();
    for (const std::string_view id : wanted.ids) {
      const auto found = std::ranges::lower_bound(names_, id);
      if (found != names_.end() && *found == id) chosen->push_back(found - names_.begin());
    }
    sort_uniquely(*chosen);
  }
  for (const Attribute& attribute : wanted.attributes) {
    Positions more = having(wanted.attributes, attribute.name);
    if (chosen) std::erase_if(more, [&](uint32_t position) { return !std::ranges::binary_search(*chosen, position); });
    chosen = std::move(more);
  }
  const auto has_prefix = [&](std::string_view name) { return name.starts_with(wanted.prefix); };
  if (!chosen) {
    const auto first = std::ranges::lower_bound(names_, std::string_view(wanted.prefix));
    chosen.emplace(std::partition_point(first, names_.end(), has_prefix) - first);
    std::iota(chosen->begin(), chosen->end(), first - names_.begin());
  }
  std::erase_if(*chosen, [&](uint32_t each) { return !has_prefix(names_[each]) || !selectors.finds(names_[each]); });
  return std::move(*chosen);
}

/// Those with any of the wanted values of one attribute.
SensorBatch::Positions SensorBatch::having(std::span<const Attribute> wanted, std::string_view name) {
  if (!by_attribute_) {
    by_attribute_.emplace();
    for (uint32_t position = 0; position < sensors_.size(); ++position) {
      for (Attribute& own : view_->attributes(sensors_[position])) (*by_attribute_)[std::move(own)].push_back(position);
    }
  }
  Positions positions;
  for (const Attribute& attribute : wanted) {
    const auto found = attribute.name == name ? by_attribute_->find(attribute) : by_attribute_->end();
    if (found != by_attribute_->end()) std::ranges::copy(found->second, std::back_inserter(positions));
  }
  sort_uniquely(positions);
  return positions;
}

}  // namespace weft::alerting
