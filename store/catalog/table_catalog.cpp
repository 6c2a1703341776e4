#include "store/catalog/table_catalog.hpp"

namespace weft {
namespace {

// What each thing costs beyond its name, with the slack of the containers that hold it.
constexpr size_t kTableBytes = 6144;  // With its few segments, which the manifest keeps in memory.
constexpr size_t kSensorBytes = 64;
constexpr size_t kColumnBytes = 160;
constexpr size_t kWideSensorBytes = 80;

}  // namespace

TableCatalog::TableCatalog(TableId id, TableName name, MemoryPool& pool)
    : id_(id),
      name_(std::move(name)),
      memory_(pool),
      attributes_(sensors_, pool),
      settings_(std::make_shared<TableSettings>()) {
  memory_.force_resize(kTableBytes + 2 * (name_.space.size() + name_.table.size()));
}

std::shared_ptr<const TableSettings> TableCatalog::settings() const {
  const std::lock_guard guard(mutex_);
  return settings_;
}

std::shared_ptr<const std::vector<std::string>> TableCatalog::columns() const {
  const std::lock_guard guard(mutex_);
  if (!shared_columns_) shared_columns_ = std::make_shared<std::vector<std::string>>(column_names_);
  return shared_columns_;
}

ColumnSet TableCatalog::columns_of(SensorId sensor) const {
  if (has_wide_sensors_.load(std::memory_order_relaxed)) {
    const std::lock_guard guard(mutex_);
    if (const auto wide = wide_sensors_.find(sensor); wide != wide_sensors_.end()) return wide->second;
  }
  return {{sensors_.at(sensor).first_columns.load(std::memory_order_relaxed)}};
}

std::vector<SensorId> TableCatalog::select(const SensorSelector& selector) const {
  const auto name_of_sensor = [this](SensorId sensor) { return sensors_.name(sensor); };
  const auto has_prefix = [&](SensorId sensor) { return sensors_.name(sensor).starts_with(selector.prefix); };
  std::vector<SensorId> chosen;
  if (selector.ids.empty() && selector.attributes.empty()) {
    const auto sorted = sensors_.sorted();
    const auto first = std::ranges::lower_bound(*sorted, std::string_view(selector.prefix), {}, name_of_sensor);
    chosen.assign(first, std::partition_point(first, sorted->end(), has_prefix));
  } else {
    if (!selector.attributes.empty()) chosen = attributes_.matching(selector.attributes);
    if (!selector.ids.empty()) {
      const std::vector<SensorId> matching = std::exchange(chosen, {});
      for (const std::string& id : selector.ids) {
        const auto sensor = sensors_.find(id);
        if (sensor && (selector.attributes.empty() || std::ranges::binary_search(matching, *sensor)))
          chosen.push_back(*sensor);
      }
    }
    std::erase_if(chosen, std::not_fn(has_prefix));
    std::ranges::sort(chosen, {}, name_of_sensor);
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  }
  if (has_emptied_sensors_) std::erase_if(chosen, [this](SensorId sensor) { return columns_of(sensor).empty(); });
  return chosen;
}

std::optional<ColumnId> TableCatalog::find_column(std::string_view name) const {
  const auto found = column_ids_.find(name);
  return found == column_ids_.end() ? std::nullopt : std::optional(found->second);
}

bool TableCatalog::has_later_columns(SensorId sensor, const ColumnSet& columns) const {
  const auto wide = wide_sensors_.find(sensor);
  return wide != wide_sensors_.end() && wide->second.contains(columns);
}

void TableCatalog::add_sensor(std::string_view name) {
  sensors_.add(name);
  memory_.force_resize(memory_.bytes() + kSensorBytes + name.size());
}

void TableCatalog::add_column(std::string_view name) {
  const std::lock_guard guard(mutex_);
  column_ids_.emplace(std::string(name), column_names_.size());
  column_names_.emplace_back(name);
  shared_columns_.reset();
  memory_.force_resize(memory_.bytes() + kColumnBytes + 3 * name.size());
}

void TableCatalog::set_columns(SensorId sensor, const ColumnSet& columns) {
  sensors_.at(sensor).first_columns.store(columns.words[0], std::memory_order_relaxed);
  if (columns.empty()) has_emptied_sensors_ = true;
  if (columns.words.size() == 1) return;
  const std::lock_guard guard(mutex_);
  has_wide_sensors_ = true;
  const auto [wide, is_new] = wide_sensors_.try_emplace(sensor);
  memory_.force_resize(memory_.bytes() + (is_new ? kWideSensorBytes : 0) +
                       (columns.words.size() - wide->second.words.size()) * sizeof(uint64_t));
  wide->second = columns;
}

void TableCatalog::set_settings(TableSettings settings) {
  const std::lock_guard guard(mutex_);
  settings_ = std::make_shared<TableSettings>(std::move(settings));
}

}  // namespace weft
