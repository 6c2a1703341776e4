#include "store/catalog/table_state.hpp"

#include <algorithm>

#include "store/disk/bytes.hpp"

namespace weft {
namespace {

// What each thing costs beyond its text or its bits, with the slack of the container that holds it.
constexpr size_t kPageBytes = 160;
constexpr size_t kWideSensorBytes = 80;
constexpr size_t kLabelBytes = 176;
constexpr size_t kFamilyBytes = 128;

size_t wide_bytes(const ColumnSet& wide) { return kWideSensorBytes + wide.words.size() * sizeof(uint64_t); }

}  // namespace

size_t size_bytes(const TableSettings& settings) {
  size_t bytes = 0;
  for (const auto& family : settings.families) bytes += kFamilyBytes + 2 * family.first.size();  // The manifest too.
  return bytes;
}

size_t label_bytes(std::string_view name, std::string_view value) { return kLabelBytes + name.size() + value.size(); }

const ColumnSet* TableState::wide_columns(SensorId sensor) const {
  const Page* const page = page_of(sensor);
  if (page == nullptr || page->wide.empty()) return nullptr;
  const auto found = page->wide.find(sensor);
  return found == page->wide.end() ? nullptr : &found->second;
}

ColumnSet TableState::columns_of(SensorId sensor) const {
  const ColumnSet* const wide = wide_columns(sensor);
  return wide != nullptr ? *wide : ColumnSet{{entry(sensor).first_columns}};
}

bool TableState::has_later_columns(SensorId sensor, const ColumnSet& columns) const {
  const ColumnSet* const wide = wide_columns(sensor);
  return wide != nullptr ? wide->contains(columns) : columns_of(sensor).contains(columns);
}

bool TableState::has_column(SensorId sensor, ColumnId column) const {
  const ColumnSet* const wide = wide_columns(sensor);
  return wide != nullptr ? wide->contains(column) : columns_of(sensor).contains(column);
}

size_t TableState::column_count() const {
  return sensors_by_column_.size() - std::ranges::count(sensors_by_column_, 0);
}

std::vector<SensorId> TableState::in_doubt(Time now) const {
  std::vector<SensorId> sensors;
  for (uint32_t number = 0; first_doubt_ < now && number < pages_.size() * kPageSensors; ++number) {
    if (alive_until(SensorId{number}) < now) sensors.push_back(SensorId{number});
  }
  return sensors;
}

std::span<const Attribute> TableState::labels(SensorId sensor) const {
  const Page* const page = page_of(sensor);
  if (page == nullptr) return {};
  const auto found = page->labels.find(sensor);
  return found == page->labels.end() ? std::span<const Attribute>() : found->second;
}

const std::string* TableState::label(SensorId sensor, std::string_view name) const {
  const std::span<const Attribute> all = labels(sensor);
  const auto found = std::ranges::find(all, name, &Attribute::name);
  return found == all.end() ? nullptr : &found->value;
}

TableState::LabelKey TableState::LabelKey::of(const Attribute& label, SensorId sensor) {
  return {checksum(label.name), static_cast<uint32_t>(checksum(label.value)), sensor};
}

std::vector<SensorId> TableState::likely_holders(std::span<const Attribute> wanted) const {
  const auto label_of = [](const LabelKey& key) { return std::pair(key.name, key.value); };
  std::vector<SensorId> sensors;
  for (const Attribute& attribute : wanted) {
    const auto label = label_of(LabelKey::of(attribute, {}));
    for (const auto& page : pages_) {
      if (!page) continue;
      for (const LabelKey& key : std::ranges::equal_range(page->label_keys, label, {}, label_of)) {
        sensors.push_back(key.sensor);
      }
    }
  }
  std::ranges::sort(sensors);
  sensors.erase(std::unique(sensors.begin(), sensors.end()), sensors.end());
  return sensors;
}

std::set<std::string> TableState::label_names(const std::function<bool(SensorId)>& counts) const {
  std::set<std::string> names;
  std::set<uint64_t> hashes;
  for (const auto& page : pages_) {
    if (!page) continue;
    for (auto key = page->label_keys.begin(), end = page->label_keys.end(); key != end;) {
      if (hashes.contains(key->name)) {
        key = std::ranges::upper_bound(key, end, key->name, {}, &LabelKey::name);
      } else if (const SensorId sensor = key++->sensor; counts(sensor)) {
        for (const Attribute& label : labels(sensor)) {
          if (names.insert(label.name).second) hashes.insert(checksum(label.name));
        }
      }
    }
  }
  return names;
}

size_t TableState::size_bytes() const {
  return page_bytes_ + settings_bytes_ + unit_bytes_ + sensors_by_column_.size() * sizeof(uint32_t);
}

TableState::Page& TableState::own_page_of(SensorId sensor) {
  const size_t number = number_of(sensor) / kPageSensors;
  if (number >= pages_.size()) pages_.resize(number + 1);
  std::shared_ptr<Page>& page = pages_[number];
  if (!page) page_bytes_ += kPageBytes;
  if (!page || page->owner != identity_.number) {
    page = page ? std::make_shared<Page>(*page) : std::make_shared<Page>();
    page->owner = identity_.number;
  }
  if (const size_t needed = number_of(sensor) % kPageSensors + 1; needed > page->entries.size()) {
    page_bytes_ += (needed - page->entries.size()) * sizeof(Entry);
    page->entries.resize(needed);
  }
  return *page;
}

void TableState::set_settings(std::shared_ptr<const TableSettings> settings) {
  settings_bytes_ = weft::size_bytes(*settings);
  settings_ = std::move(settings);
}

void TableState::set_unit(std::string_view column, std::string_view unit) {
  if (units_->owner != identity_.number) units_ = std::make_shared<SharedUnits>(SharedUnits{identity_.number, units()});
  Units& units = units_->by_column;
  if (const auto old = units.find(column); old != units.end()) {
    unit_bytes_ -= label_bytes(column, old->second);
    units.erase(old);
  }
  if (unit.empty()) return;
  units.emplace(column, unit);
  unit_bytes_ += label_bytes(column, unit);
}

void TableState::set_columns(SensorId sensor, ColumnSet columns) {
  columns.trim();
  const ColumnSet before = columns_of(sensor);
  if (columns.words.size() * 64 > sensors_by_column_.size()) sensors_by_column_.resize(columns.words.size() * 64);
  columns.without(before).for_each([&](ColumnId column) { ++sensors_by_column_[number_of(column)]; });
  before.without(columns).for_each([&](ColumnId column) { --sensors_by_column_[number_of(column)]; });
  sensor_count_ = sensor_count_ + (columns.empty() ? 0 : 1) - (before.empty() ? 0 : 1);

  Page& page = own_page_of(sensor);
  Entry& changed = page.entries[number_of(sensor) % kPageSensors];
  changed.first_columns = columns.words[0];
  if (columns.empty()) changed = {};
  if (page.wide.erase(sensor) > 0) page_bytes_ -= wide_bytes(before);
  if (columns.words.size() == 1) return;
  page_bytes_ += wide_bytes(columns);
  page.wide[sensor] = columns;
}

void TableState::set_alive_until(SensorId sensor, Time time) {
  if (is_retired(sensor) || time == alive_until(sensor)) return;
  own_page_of(sensor).entries[number_of(sensor) % kPageSensors].alive_until = time;
  first_doubt_ = std::min(first_doubt_, time);
}

void TableState::find_first_doubt() {
  first_doubt_ = kMaxTime;
  for (const auto& page : pages_) {
    if (!page) continue;
    for (const Entry& each : page->entries) first_doubt_ = std::min(first_doubt_, each.alive_until);
  }
}

void TableState::change_label(SensorId sensor, const AttributeChange& change) {
  Page& page = own_page_of(sensor);
  std::vector<Attribute>& labels = page.labels[sensor];
  std::vector<LabelKey>& keys = page.label_keys;
  auto position = std::ranges::lower_bound(labels, change.name, {}, &Attribute::name);
  if (position != labels.end() && position->name == change.name) {
    page_bytes_ -= label_bytes(position->name, position->value);
    keys.erase(std::ranges::lower_bound(keys, LabelKey::of(*position, sensor)));
    position = labels.erase(position);
  }
  if (change.value) {
    const LabelKey key = LabelKey::of(*labels.insert(position, {change.name, *change.value}), sensor);
    keys.insert(std::ranges::lower_bound(keys, key), key);
    page_bytes_ += label_bytes(change.name, *change.value);
  }
  if (labels.empty()) page.labels.erase(sensor);
}

void TableState::shrink() {
  for (std::shared_ptr<Page>& page : pages_) {
    if (!page || !page->wide.empty() || !page->labels.empty()) continue;
    if (std::ranges::any_of(page->entries, [](const Entry& each) { return each.first_columns != 0; })) continue;
    page_bytes_ -= kPageBytes + page->entries.size() * sizeof(Entry);
    page.reset();
  }
  while (!pages_.empty() && !pages_.back()) pages_.pop_back();
  while (!sensors_by_column_.empty() && sensors_by_column_.back() == 0) sensors_by_column_.pop_back();
}

}  // namespace weft
