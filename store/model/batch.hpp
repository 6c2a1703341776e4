#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/buffer.hpp"
#include "store/model/names.hpp"
#include "store/model/time.hpp"
#include "store/model/value.hpp"

namespace weft {

/// A column and a type in one word: what a cell is, apart from its bits.
struct Field {
  uint32_t word;

  static Field of(uint32_t column, ValueType type) { return {column << 3U | static_cast<uint32_t>(type)}; }
  [[nodiscard]] uint32_t column() const { return word >> 3U; }
  [[nodiscard]] ValueType type() const { return static_cast<ValueType>(word & 7U); }
  bool operator==(const Field&) const = default;
};

/// Appends `text` to `heap`, and returns the cell bits that find it there.
inline uint64_t store_text(std::string& heap, std::string_view text) {
  const uint64_t bits = heap.size() << 32U | text.size();
  heap.append(text);
  return bits;
}

inline std::string_view stored_text(std::string_view heap, uint64_t bits) {
  return {heap.data() + (bits >> 32U), static_cast<uint32_t>(bits)};
}

/// Readings on their way from a parser to a store, in the order in which they win. Reused, it allocates nothing.
///
/// Tables, sensors and columns are named once and then known by their slot, which means nothing outside this batch.
/// A name may hold several slots. Names are already valid and canonical; a name that no row uses is never stored.
class Batch {
 public:
  /// A sensor or a column.
  struct Name {
    uint32_t table;
    uint64_t text;  ///< For `name_text`.
  };
  /// The fields of a row, shared by rows that have the same ones in the same order.
  struct Layout {
    uint32_t first_field;
    uint32_t size;
  };
  /// One that a sensor is to have from now on. The texts are for `text`.
  struct GivenAttribute {
    uint32_t sensor;
    uint64_t name;
    uint64_t value;
  };
  struct Row {
    Time time;
    uint32_t sensor;
    uint32_t layout;
    uint32_t first_value;
    uint32_t line;  ///< Where the sender finds it, from 1.
  };

  uint32_t add_table(TableName name);
  uint32_t add_sensor(uint32_t table, std::string_view id);
  uint32_t add_column(uint32_t table, std::string_view name);
  /// Says what a column is measured in. The first that is a valid unit stays.
  void add_unit(uint32_t column, std::string_view unit);
  void clear_units() { units_.clear(); }
  /// It takes effect with the sensor's rows, if any is let in.
  void add_attribute(uint32_t sensor, const Attribute& attribute);

  /// Adds a cell to the open row. Of two for one column, the later wins. `value` is not null.
  [[gnu::always_inline]] void add_cell(uint32_t column, const Value& value) {
    const Field field = Field::of(column, value.type);
    const uint64_t bits = value.type == ValueType::String ? store_text(strings_, value.text) : value.bits;
    fields_.push_back(field);
    open_hash_ = open_hash_ * 31 + field.word;
    values_.push_back(bits);
  }
  /// Closes the open row, whose columns are of the sensor's table. A row with no cell is left out.
  void end_row(uint32_t sensor, Time time, uint32_t line);
  /// Forgets the open row's cells.
  void abandon_row();
  void clear();
  [[nodiscard]] std::span<const Field> open_fields() const { return std::span(fields_).subspan(closed_fields_); }
  /// Differs between batches, and after each `clear`: slots are good for as long as it stays the same.
  [[nodiscard]] uint64_t generation() const { return generation_; }

  [[nodiscard]] std::span<const TableName> tables() const { return tables_; }
  [[nodiscard]] std::span<const Name> sensors() const { return sensors_; }
  [[nodiscard]] std::span<const Name> columns() const { return columns_; }
  [[nodiscard]] std::string_view name_text(const Name& name) const { return stored_text(names_, name.text); }
  [[nodiscard]] std::span<const GivenAttribute> attributes() const { return attributes_; }
  [[nodiscard]] std::string_view text(uint64_t bits) const { return stored_text(names_, bits); }
  /// Calls `visit(column, unit)` for each column slot that has one.
  void for_each_unit(auto visit) const {
    for (uint32_t column = 0; column < units_.size(); ++column) {
      if (units_[column] != 0) visit(column, stored_text(names_, units_[column]));
    }
  }
  [[nodiscard]] std::span<const Layout> layouts() const { return layouts_; }
  [[nodiscard]] std::span<const Field> fields(const Layout& layout) const {
    return {fields_.data() + layout.first_field, layout.size};
  }
  [[nodiscard]] std::span<const Row> rows() const { return rows_; }
  /// Every row's cell bits, one row after another. A string's are for `stored_text` in `strings()`.
  [[nodiscard]] std::span<const uint64_t> values() const { return values_; }
  [[nodiscard]] std::string_view strings() const { return strings_; }
  /// The value of the row's `cell`th field.
  [[nodiscard]] Value value(const Row& row, size_t cell) const;
  [[nodiscard]] size_t size_bytes() const;

 private:
  static uint64_t new_generation();

  uint64_t generation_ = new_generation();
  std::vector<TableName> tables_;
  Buffer<Name> sensors_;
  Buffer<Name> columns_;
  std::vector<uint64_t> units_;  ///< By column slot: text in `names_`, or 0.
  std::vector<GivenAttribute> attributes_;
  std::string names_;
  Buffer<Layout> layouts_;
  Buffer<Field> fields_;
  Buffer<Row> rows_;
  Buffer<uint64_t> values_;
  std::string strings_;

  uint32_t closed_fields_ = 0;  ///< The open row's fields follow these.
  uint32_t open_hash_ = 0;
  std::array<uint32_t, 256> layout_by_hash_{};  ///< Guesses, checked on use.
};

}  // namespace weft
