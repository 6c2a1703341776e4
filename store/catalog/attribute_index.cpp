#include "store/catalog/attribute_index.hpp"

#include <algorithm>

#include "store/disk/bytes.hpp"

namespace weft {
namespace {

constexpr size_t kChangeOverheadBytes = 160;
constexpr uint32_t kNewestSensors = 1000;

std::vector<Attribute> as_changed(std::string_view id, const AttributeIndex::Changes& changes, SensorId sensor) {
  std::vector<Attribute> attributes = attributes_in(id);
  const auto changed = changes.find(sensor);
  if (changed == changes.end()) return attributes;
  for (const AttributeChange& change : changed->second) {
    std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == change.name; });
    if (change.value) attributes.push_back({change.name, *change.value});
  }
  std::ranges::sort(attributes);
  return attributes;
}

size_t size_bytes(const AttributeChange& change) {
  return kChangeOverheadBytes + change.name.size() + change.value.value_or("").size();
}

}  // namespace

AttributeIndex::Key AttributeIndex::key_of(const Attribute& attribute) {
  return {checksum(attribute.value, checksum(attribute.name, 1)),
          checksum(attribute.value, checksum(attribute.name, 2))};
}

void AttributeIndex::change(SensorId sensor, AttributeChange change) {
  const std::lock_guard guard(changes_mutex_);
  if (sensor < indexed_) stale_.try_emplace(sensor, as_changed(names_.name(sensor), changes_, sensor));
  std::vector<AttributeChange>& changes = changes_[sensor];
  size_t bytes = changes_memory_.bytes() + size_bytes(change);
  if (const auto same = std::ranges::find(changes, change.name, &AttributeChange::name); same != changes.end()) {
    bytes -= size_bytes(*same);
    changes.erase(same);
  }
  changes.push_back(std::move(change));
  changes_memory_.force_resize(bytes);
}

AttributeIndex::Changes AttributeIndex::changes() const {
  const std::lock_guard guard(changes_mutex_);
  return changes_;
}

std::vector<Attribute> AttributeIndex::of(SensorId sensor) const {
  const std::lock_guard guard(changes_mutex_);
  return as_changed(names_.name(sensor), changes_, sensor);
}

void AttributeIndex::catch_up() const {
  while (true) {
    std::unique_lock lock(changes_mutex_);
    if (stale_.empty() && indexed_ == names_.size()) break;
    const auto stale = stale_.empty() ? decltype(stale_)::node_type{} : stale_.extract(stale_.begin());
    const SensorId sensor = stale ? stale.key() : indexed_++;
    const std::vector<Attribute> attributes = as_changed(names_.name(sensor), changes_, sensor);
    if (const auto changed = changes_.find(sensor); changed != changes_.end()) {
      for (const AttributeChange& change : changed->second) names_seen_.insert(change.name);
    }
    lock.unlock();

    for (const Attribute& old : stale ? stale.mapped() : std::vector<Attribute>{}) {
      const auto postings = postings_.find(key_of(old));
      postings->second.erase(std::ranges::lower_bound(postings->second, sensor));
      if (postings->second.empty()) postings_.erase(postings);
      --posted_;
    }
    for (const Attribute& attribute : attributes) {
      Postings& postings = postings_[key_of(attribute)];
      postings.insert(stale ? std::ranges::lower_bound(postings, sensor) : postings.end(), sensor);
      names_seen_.insert(attribute.name);
      ++posted_;
    }
  }
  index_memory_.force_resize(postings_.bucket_count() * sizeof(*postings_.begin()) + posted_ * sizeof(SensorId));
}

std::vector<std::string> AttributeIndex::names() const {
  const std::lock_guard guard(index_mutex_);
  catch_up();
  return {names_seen_.begin(), names_seen_.end()};
}

std::vector<SensorId> AttributeIndex::matching(std::vector<Attribute> wanted) const {
  const std::lock_guard guard(index_mutex_);
  catch_up();
  struct Alternatives {
    std::vector<const Postings*> lists;
    size_t sensors = 0;
  };
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  std::vector<Alternatives> by_name;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (i == 0 || wanted[i].name != wanted[i - 1].name) by_name.emplace_back();
    if (const auto found = postings_.find(key_of(wanted[i])); found != postings_.end()) {
      by_name.back().lists.push_back(&found->second);
      by_name.back().sensors += found->second.size();
    }
  }
  std::ranges::sort(by_name, {}, &Alternatives::sensors);

  // Only the rarest name's sensors are listed; the other names are probed.
  std::vector<SensorId> sensors;
  for (const Postings* list : by_name.front().lists) sensors.insert(sensors.end(), list->begin(), list->end());
  if (by_name.front().lists.size() > 1) std::ranges::sort(sensors);
  for (const Alternatives& alternatives : std::span(by_name).subspan(1)) {
    std::erase_if(sensors, [&](SensorId sensor) {
      return std::ranges::none_of(alternatives.lists,
                                  [&](const Postings* list) { return std::ranges::binary_search(*list, sensor); });
    });
  }
  return sensors;
}

std::string AttributeIndex::most_varied_name() const {
  std::map<std::string, std::set<std::string>> values;
  const uint32_t end = names_.size();
  for (SensorId sensor = end - std::min(end, kNewestSensors); sensor < end; ++sensor) {
    for (Attribute& attribute : attributes_in(names_.name(sensor)))
      values[attribute.name].insert(std::move(attribute.value));
  }
  const auto most = std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second.size(); });
  return most == values.end() ? "sensor" : most->first;
}

}  // namespace weft
