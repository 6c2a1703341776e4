#include "tools/weft/saved_batches.hpp"

#include <memory>

#include "ingest/duplicates.hpp"

namespace weft {

template <typename Item>
std::span<const Item> SavedBatches::keep(std::span<const Item> items) {
  Item* copy = std::pmr::polymorphic_allocator<Item>(&memory_).allocate(items.size());
  return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
}

std::string_view SavedBatches::keep(std::string_view text) { return {keep<char>(text).data(), text.size()}; }

std::span<const SavedBatches::Name> SavedBatches::keep_names(const Batch& batch, std::span<const Batch::Name> names) {
  std::vector<Name> kept;
  for (const Batch::Name& name : names) kept.push_back({name.table, keep(batch.name_text(name))});
  return keep<Name>(kept);
}

void SavedBatches::add(const Batch& batch) {
  if (batch.rows().empty()) return;
  std::vector<std::span<const Field>> layouts;
  for (const Batch::Layout& layout : batch.layouts()) layouts.push_back(keep(batch.fields(layout)));
  batches_.push_back({.tables = {batch.tables().begin(), batch.tables().end()},
                      .sensors = keep_names(batch, batch.sensors()),
                      .columns = keep_names(batch, batch.columns()),
                      .layouts = keep<std::span<const Field>>(layouts),
                      .rows = keep(batch.rows()),
                      .values = keep(batch.values()),
                      .strings = keep(batch.strings())});
}

void SavedBatches::restore(const Saved& saved, Batch& batch, auto close_row) {
  batch.clear();
  for (const TableName& table : saved.tables) batch.add_table(table);
  for (const Name& sensor : saved.sensors) batch.add_sensor(sensor.table, sensor.text);
  for (const Name& column : saved.columns) batch.add_column(column.table, column.text);
  for (const Batch::Row& row : saved.rows) {
    for (size_t place = row.first_value; const Field field : saved.layouts[row.layout]) {
      const uint64_t bits = saved.values[place++];
      const bool is_text = field.type() == ValueType::String;
      batch.add_cell(field.column(),
                     is_text ? Value::of_string(stored_text(saved.strings, bits)) : Value{field.type(), bits});
    }
    close_row(row);
  }
}

void SavedBatches::refuse_duplicates() const {
  Batch batch;
  for (Duplicates duplicates(DuplicatePolicy::Refuse, false, memory_); duplicates.wants_pass(); duplicates.end_pass()) {
    for (const Saved& saved : batches_) {
      restore(saved, batch, [&](const Batch::Row& row) {
        duplicates.place(batch, row.sensor, row.time, row.line);
        batch.abandon_row();
      });
    }
  }
}

void SavedBatches::replay(const std::function<void(Batch&)>& take) const {
  Batch batch;
  for (const Saved& saved : batches_) {
    restore(saved, batch, [&](const Batch::Row& row) { batch.end_row(row.sensor, row.time, row.line); });
    take(batch);
  }
}

}  // namespace weft
