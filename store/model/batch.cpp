#include "store/model/batch.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "store/model/units.hpp"

namespace weft {

uint32_t Batch::add_table(TableName name) {
  tables_.push_back(std::move(name));
  return tables_.size() - 1;
}

uint32_t Batch::add_sensor(uint32_t table, std::string_view id) {
  sensors_.push_back({table, store_text(names_, id)});
  return sensors_.size() - 1;
}

uint32_t Batch::add_column(uint32_t table, std::string_view name) {
  columns_.push_back({table, store_text(names_, name)});
  return columns_.size() - 1;
}

void Batch::add_unit(uint32_t column, std::string_view unit) {
  if (unit.empty() || (column < units_.size() && units_[column] != 0) || name_problem(unit, kMostUnitBytes)) return;
  units_.resize(std::max<size_t>(units_.size(), column + 1));
  units_[column] = store_text(names_, unit);
}

void Batch::add_attribute(uint32_t sensor, const Attribute& attribute) {
  attributes_.push_back({sensor, store_text(names_, attribute.name), store_text(names_, attribute.value)});
}

void Batch::end_row(uint32_t sensor, Time time, uint32_t line) {
  if (fields_.size() == closed_fields_) return;
  Row& row = rows_.emplace_back();
  const auto open = fields_.begin() + closed_fields_;
  const auto size = static_cast<uint32_t>(fields_.end() - open);
  uint32_t& layout = layout_by_hash_[(std::exchange(open_hash_, 0) * 0x9E3779B1U) >> 24U];
  row = {time, sensor, layout, static_cast<uint32_t>(values_.size() - size), line};
  // Not memcmp: its wide loads would stall on the narrow stores that have just written the open fields.
  if (layout < layouts_.size() && layouts_[layout].size == size &&
      std::equal(open, fields_.end(), fields_.begin() + layouts_[layout].first_field)) [[likely]] {
    fields_.erase(open, fields_.end());
  } else {
    row.layout = layout = layouts_.size();
    layouts_.emplace_back() = {std::exchange(closed_fields_, fields_.size()), size};
  }
}

void Batch::abandon_row() {
  values_.resize(values_.size() - (fields_.size() - closed_fields_));
  fields_.resize(closed_fields_);
  open_hash_ = 0;
}

uint64_t Batch::new_generation() {
  static std::atomic<uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void Batch::clear() {
  generation_ = new_generation();
  tables_.clear();
  sensors_.clear();
  columns_.clear();
  units_.clear();
  attributes_.clear();
  names_.clear();
  layouts_.clear();
  fields_.clear();
  rows_.clear();
  values_.clear();
  strings_.clear();
  closed_fields_ = 0;
  open_hash_ = 0;
}

Value Batch::value(const Row& row, size_t cell) const {
  const ValueType type = fields(layouts_[row.layout])[cell].type();
  const uint64_t bits = values_[row.first_value + cell];
  return type == ValueType::String ? Value::of_string(stored_text(strings_, bits)) : Value{type, bits, {}};
}

size_t Batch::size_bytes() const {
  return tables_.size() * sizeof(TableName) + (sensors_.size() + columns_.size()) * sizeof(Name) + names_.size() +
         layouts_.size() * sizeof(Layout) + fields_.size() * sizeof(Field) + rows_.size() * sizeof(Row) +
         (values_.size() + units_.size()) * sizeof(uint64_t) + attributes_.size() * sizeof(GivenAttribute) +
         strings_.size();
}

}  // namespace weft
