#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/alerts/rule.hpp"

namespace weft::alerting {

/// Some sensors of a table, and which of them each rule selects. That costs by how many they are, and not by the size
/// of the table. For one thread.
class SensorBatch {
 public:
  using Positions = std::vector<uint32_t>;

  /// `sensors` are sorted by name. All three must outlive it.
  SensorBatch(const TableName& table, const std::shared_ptr<const TableView>& view, std::span<const SensorId> sensors);

  [[nodiscard]] const TableName& table() const { return table_; }
  [[nodiscard]] const std::shared_ptr<const TableView>& view() const { return view_; }
  [[nodiscard]] std::span<const SensorId> sensors() const { return sensors_; }
  [[nodiscard]] std::span<const std::string_view> names() const { return names_; }
  /// Ascending.
  const Positions& selected_by(const Rule& rule);

 private:
  Positions select(const Selectors& selectors);
  Positions having(std::span<const Attribute> wanted, std::string_view name);

  const TableName& table_;
  const std::shared_ptr<const TableView>& view_;
  std::span<const SensorId> sensors_;
  std::vector<std::string_view> names_;
  std::optional<std::map<Attribute, Positions>> by_attribute_;  ///< Made when first needed.
  std::map<std::string_view, Positions> selected_;              ///< By `Rule::sensors_key`.
};

}  // namespace weft::alerting
