#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/settings.hpp"
#include "query/planning/derivation.hpp"
#include "store/store.hpp"

namespace weft::alerting {

/// How far a sensor's clock may be ahead. A reading from further ahead is judged when its time comes.
constexpr Duration kClockSkew = kMinute;

/// An `[alerts.NAME]` table, parsed.
struct Rule {
  /// Throws Fault::Invalid, naming the line.
  Rule(AlertSettings given, const Limits& limits);

  [[nodiscard]] const std::string& name() const { return settings.name; }
  [[nodiscard]] const Selectors& selectors() const { return query.selectors; }
  [[nodiscard]] bool is_on_silence() const { return settings.silent != 0; }
  /// The age past which a reading changes nothing.
  [[nodiscard]] Duration max_age() const { return is_on_silence() ? settings.silent : settings.max_age; }
  /// Whose value a notice gives. Empty for silence.
  [[nodiscard]] std::string column() const { return is_on_silence() ? "" : selectors().conditions.front().column; }
  [[nodiscard]] bool covers(const TableName& table) const;
  /// Why it cannot fire as the store stands, such as a column that is not there. May block on the disk.
  [[nodiscard]] std::optional<std::string> mismatch(Store& store, const Resources& resources) const;

  AlertSettings settings;
  Query query;
  std::shared_ptr<const Derivations> derivations;  ///< Null if it has none.
  // Rules with equal keys share the work.
  std::string sensors_key;
  std::string derivations_key;
};

/// Null if there is no such table.
std::shared_ptr<const TableView> find_table(Store& store, const TableName& table);
/// The table itself, or for `*` those of its namespace.
std::vector<TableName> tables_named(Store& store, const TableName& table);

}  // namespace weft::alerting
