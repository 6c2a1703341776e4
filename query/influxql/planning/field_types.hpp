#pragma once

#include <memory>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/table_view.hpp"

namespace weft::influxql {

/// In order of rank: a field has the first kind that it holds.
enum class FieldKind : uint8_t { Number, Bool, Text, None };

constexpr FieldKind kind_of(ValueType type) {
  if (type == ValueType::Null) return FieldKind::None;
  if (type == ValueType::String) return FieldKind::Text;
  return type == ValueType::Bool ? FieldKind::Bool : FieldKind::Number;
}

/// Finds the one type that each of a table's columns has as a field. For one thread.
///
/// A column of numbers shows that with its first cell. Nothing short of reading it all could show that another has
/// none, so that is judged by a sample: the newest cells that were asked for, and the newest of the table.
class FieldTypes {
 public:
  FieldTypes(std::shared_ptr<const TableView> view, std::stop_token stop);

  /// Takes note of what a read of `selection` gave, and settles the types of the columns in it.
  void learn(const Chunk& chunk, const Selection& selection);
  /// Finds the types of those of `columns` that are not yet known.
  void settle(std::span<const ColumnId> columns, const Selection& asked);

  /// Null until it has learnt of the column.
  [[nodiscard]] ValueType type_of(ColumnId column) const {
    const auto known = columns_.find(column);
    return known == columns_.end() ? ValueType::Null : known->second.type;
  }

 private:
  struct Known {
    ValueType type = ValueType::Null;
    bool is_sampled = false;
  };

  void note(const Chunk& chunk, std::span<const ColumnId> columns);
  [[nodiscard]] bool holds_numbers(ColumnId column) const { return kind_of(type_of(column)) == FieldKind::Number; }
  /// Reads the newest cells of `selection`, until each of its columns has shown a number or it has read enough.
  void sample(const Selection& selection);

  std::shared_ptr<const TableView> view_;
  std::stop_token stop_;
  boost::unordered_flat_map<ColumnId, Known> columns_;
};

}  // namespace weft::influxql
