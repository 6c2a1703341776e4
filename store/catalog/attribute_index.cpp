#include "store/catalog/attribute_index.hpp"

#include <algorithm>
#include <set>

#include "store/disk/bytes.hpp"

namespace weft {
namespace {

constexpr uint32_t kNewestSensors = 1000;
constexpr size_t kNameBytes = 128;
/// Lists and hash tables double as they grow.
constexpr size_t kSlack = 2;

/// Calls `visit` with each group of `wanted`, which is sorted, that shares a name.
template <typename Visit>
void for_each_name(std::span<const Attribute> wanted, Visit visit) {
  while (!wanted.empty()) {
    const size_t count = std::ranges::upper_bound(wanted, wanted[0].name, {}, &Attribute::name) - wanted.begin();
    visit(wanted.first(count));
    wanted = wanted.subspan(count);
  }
}

bool matches(std::span<const Attribute> attributes, std::span<const Attribute> wanted) {
  bool all = true;
  for_each_name(wanted, [&](std::span<const Attribute> values) {
    const auto has = std::ranges::lower_bound(attributes, values[0].name, {}, &Attribute::name);
    all = all && has != attributes.end() && std::ranges::binary_search(values, *has);
  });
  return all;
}

}  // namespace

AttributeIndex::Key AttributeIndex::key_of(const Attribute& attribute) {
  return {checksum(attribute.value, checksum(attribute.name, 1)),
          checksum(attribute.value, checksum(attribute.name, 2))};
}

std::vector<Attribute> AttributeIndex::of(SensorId sensor, const TableState& state) const {
  std::vector<Attribute> in_id = attributes_in(names_.name(sensor));
  const std::span<const Attribute> labels = state.labels(sensor);
  if (labels.empty()) return in_id;
  std::vector<Attribute> all;
  std::ranges::set_union(labels, in_id, std::back_inserter(all), {}, &Attribute::name, &Attribute::name);
  return all;
}

size_t AttributeIndex::room_bytes() const {
  const size_t most = pool_.capacity_bytes() / 4 * 3;
  return most - std::min(most, pool_.used_bytes() - memory_.bytes());
}

bool AttributeIndex::catch_up() const {
  const size_t room = room_bytes();
  if (room <= kSlack * too_little_bytes_) return false;
  std::set<Key> unsorted;
  for (; index_.sensors < names_.size(); ++index_.sensors) {
    const SensorId sensor = names_.added_after(index_.sensors);
    for (const Attribute& attribute : attributes_in(names_.name(sensor))) {
      const Key key = key_of(attribute);
      Postings& postings = index_.by_value[key];
      if (!postings.empty() && postings.back() > sensor) unsorted.insert(key);
      postings.push_back(sensor);
      const auto [named, is_new] = index_.by_name.try_emplace(attribute.name);
      named->second.push_back(sensor);
      index_.list_bytes += 2 * kSlack * sizeof(SensorId) + (is_new ? kNameBytes + attribute.name.size() : 0);
    }
    const size_t bytes = index_.list_bytes + index_.by_value.bucket_count() * sizeof(*index_.by_value.begin());
    if (kSlack * bytes > room) {
      too_little_bytes_ = room;
      index_ = {};
      memory_.force_resize(0);
      return false;
    }
    memory_.force_resize(bytes);
  }
  for (const Key& key : unsorted) {
    Postings& postings = index_.by_value[key];
    const auto added = std::ranges::is_sorted_until(postings);
    std::sort(added, postings.end());
    std::inplace_merge(postings.begin(), added, postings.end());
  }
  return true;
}

void AttributeIndex::clear() const {
  const std::lock_guard guard(mutex_);
  index_ = {};
  memory_.force_resize(0);
}

std::vector<SensorId> AttributeIndex::indexed_matches(std::span<const Attribute> wanted) const {
  struct Alternatives {
    std::vector<const Postings*> lists;
    size_t sensors = 0;
  };
  std::vector<Alternatives> by_name;
  for_each_name(wanted, [&](std::span<const Attribute> values) {
    Alternatives& alternatives = by_name.emplace_back();
    for (const Attribute& value : values) {
      const auto found = index_.by_value.find(key_of(value));
      if (found == index_.by_value.end()) continue;
      alternatives.lists.push_back(&found->second);
      alternatives.sensors += found->second.size();
    }
  });
  std::ranges::sort(by_name, {}, &Alternatives::sensors);

  // Only the rarest name's sensors are listed; the other names are probed.
  std::vector<SensorId> sensors;
  for (const Postings* list : by_name.front().lists) sensors.insert(sensors.end(), list->begin(), list->end());
  for (const Alternatives& alternatives : std::span(by_name).subspan(1)) {
    std::erase_if(sensors, [&](SensorId sensor) {
      return std::ranges::none_of(alternatives.lists,
                                  [&](const Postings* list) { return std::ranges::binary_search(*list, sensor); });
    });
  }
  return sensors;
}

std::vector<SensorId> AttributeIndex::matching(std::vector<Attribute> wanted, const TableState& state) const {
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  std::vector<SensorId> sensors;
  std::unique_lock lock(mutex_);
  const bool is_indexed = catch_up();
  if (is_indexed) sensors = indexed_matches(wanted);
  lock.unlock();

  const auto is_wanted = [&](const Attribute& label) {
    return std::ranges::binary_search(wanted, label.name, {}, &Attribute::name);
  };
  const auto index_decides = [&](SensorId sensor) {
    return is_indexed && std::ranges::none_of(state.labels(sensor), is_wanted);
  };
  std::erase_if(sensors, std::not_fn(index_decides));
  for (const SensorId sensor : is_indexed ? state.likely_holders(wanted) : names_.ids()) {
    if (!index_decides(sensor) && matches(of(sensor, state), wanted)) sensors.push_back(sensor);
  }
  return sensors;
}

std::optional<SensorId> AttributeIndex::holder_of(const std::string& name, size_t skipped) const {
  const std::lock_guard guard(mutex_);
  const auto found = index_.by_name.find(name);
  if (found == index_.by_name.end() || skipped >= found->second.size()) return std::nullopt;
  return found->second.rbegin()[skipped];
}

std::vector<std::string> AttributeIndex::names(const TableState& state,
                                               const std::function<bool(SensorId)>& counts) const {
  std::vector<std::pair<std::string, size_t>> holders_by_name;
  std::unique_lock lock(mutex_);
  bool is_indexed = catch_up();
  for (const auto& [name, holders] : index_.by_name) holders_by_name.emplace_back(name, holders.size());
  lock.unlock();

  std::set<std::string> names = state.label_names(counts);
  for (const auto& [name, holders] : holders_by_name) {
    for (size_t skipped = 0; is_indexed && skipped < holders && !names.contains(name); ++skipped) {
      const std::optional<SensorId> holder = holder_of(name, skipped);
      is_indexed = holder.has_value();  // It may have been cleared meanwhile.
      if (holder && counts(*holder)) names.insert(name);
    }
  }
  if (!is_indexed) {
    for (const SensorId sensor : names_.ids()) {
      for (const Attribute& attribute : attributes_in(names_.name(sensor))) {
        if (!names.contains(attribute.name) && counts(sensor)) names.insert(attribute.name);
      }
    }
  }
  return {names.begin(), names.end()};
}

std::string AttributeIndex::most_varied_name() const {
  std::map<std::string, std::set<uint64_t>> values;
  const uint32_t end = names_.size();
  for (uint32_t earlier = end - std::min(end, kNewestSensors); earlier < end; ++earlier) {
    for (const Attribute& attribute : attributes_in(names_.name(names_.added_after(earlier))))
      values[attribute.name].insert(checksum(attribute.value));
  }
  const auto most = std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second.size(); });
  return most == values.end() ? "sensor" : most->first;
}

}  // namespace weft
