#include "store/catalog/table_catalog.hpp"

namespace weft {
namespace {

/// Beyond its names, with its few segments, which the manifest keeps in memory.
constexpr size_t kTableBytes = 5120;

template <typename Id>
void copy_names(const NameTable<Id>& from, std::span<const Id> forgotten, NameTable<Id>& to) {
  for (uint32_t earlier = 0; earlier < from.size(); ++earlier) {
    const Id id = from.added_after(earlier);
    if (!std::ranges::binary_search(forgotten, id)) to.add(id, from.name(id));
  }
  to.hold_gaps_below(from.id_limit());
}

template <typename Id>
std::vector<Id> retired_in(const NameTable<Id>& names, const TableState& state) {
  std::vector<Id> ids = names.ids();
  std::erase_if(ids, [&](Id id) { return !state.is_retired(id); });
  return ids;
}

}  // namespace

TableCatalog::TableCatalog(TableId id, TableName name, MemoryPool& pool)
    : id_(id),
      name_(std::move(name)),
      memory_(pool),
      attributes_(sensors_, pool),
      state_(std::make_shared<TableState>()) {
  count_memory();
}

TableCatalog::TableCatalog(const TableCatalog& original, const RetiredNames& forgotten, MemoryPool& pool)
    : TableCatalog(original.id_, original.name_, pool) {
  original.attributes_.clear();
  copy_names<SensorId>(original.sensors_, forgotten.sensors, sensors_);
  copy_names<ColumnId>(original.columns_, forgotten.columns, columns_);
  state_ = std::make_shared<TableState>(*original.state_);
  for (const SensorId sensor : forgotten.sensors) {
    while (!state_->labels(sensor).empty()) state_->change_label(sensor, {state_->labels(sensor).back().name});
  }
  state_->shrink();
  count_memory();
}

void TableCatalog::count_memory() {
  memory_.force_resize(kTableBytes + 3 * (name_.space.size() + name_.table.size()) + sensors_.size_bytes() +
                       columns_.size_bytes() + state_->size_bytes());
}

std::shared_ptr<const TableState> TableCatalog::state() const {
  const std::lock_guard guard(mutex_);
  is_state_shared_ = true;
  return state_;
}

std::shared_ptr<const TableSettings> TableCatalog::settings() const {
  const std::lock_guard guard(mutex_);
  return state_->settings();
}

std::vector<SensorId> TableCatalog::select(const SensorSelector& selector, const TableState& state) const {
  const auto name_of_sensor = [this](SensorId sensor) { return sensors_.name(sensor); };
  const auto has_prefix = [&](SensorId sensor) { return sensors_.name(sensor).starts_with(selector.prefix); };
  const auto is_retired = [&](SensorId sensor) { return state.is_retired(sensor); };
  std::vector<SensorId> chosen;
  if (selector.ids.empty() && selector.attributes.empty()) {
    const auto sorted = sensors_.sorted();
    const auto first = std::ranges::lower_bound(*sorted, std::string_view(selector.prefix), {}, name_of_sensor);
    chosen.assign(first, std::partition_point(first, sorted->end(), has_prefix));
    if (sorted->size() != state.sensor_count()) std::erase_if(chosen, is_retired);
    return chosen;
  }

  if (!selector.attributes.empty()) chosen = attributes_.matching(selector.attributes, state);
  if (!selector.ids.empty()) {
    std::vector<SensorId> matching = std::exchange(chosen, {});
    std::ranges::sort(matching);
    for (const std::string& id : selector.ids) {
      const auto sensor = sensors_.find(id);
      if (sensor && (selector.attributes.empty() || std::ranges::binary_search(matching, *sensor)))
        chosen.push_back(*sensor);
    }
  }
  std::erase_if(chosen, [&](SensorId sensor) { return is_retired(sensor) || !has_prefix(sensor); });
  std::ranges::sort(chosen, {}, name_of_sensor);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

RetiredNames TableCatalog::retired(const TableState& state) const {
  return {retired_in(sensors_, state), retired_in(columns_, state)};
}

}  // namespace weft
