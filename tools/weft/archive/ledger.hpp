#pragma once

#include <map>
#include <string>

#include "store/model/names.hpp"
#include "store/model/units.hpp"
#include "tools/weft/archive/month_merge.hpp"

namespace weft::archive {

/// What `GET /v1/digests` says of a table.
struct Digests {
  /// Throws Fault::Invalid.
  static Digests parse(const std::string& json);
  /// Empty for a month with no readings.
  [[nodiscard]] std::string digest_of(const std::string& month) const;

  std::map<std::string, std::string> months;
  Time now = 0;
  uint64_t deleted = 0;  ///< Cells, in the life of the table.
  std::string settings;  ///< JSON.
};

/// What an archive keeps of each table from run to run. Without it, every month is compared and nothing is dropped.
struct Ledger {
  struct Month {
    std::string digest;  ///< Of the store's cells, when the file was last in step with them.
    uint64_t size_bytes = 0;
    KeptTimes kept;
  };

  /// Throws Fault::Invalid.
  static Ledger parse(const std::string& json);
  [[nodiscard]] std::string to_json() const;

  TableName table;
  uint64_t deleted = 0;  ///< This and the settings are as they were when the last whole run began.
  std::string settings;
  std::map<std::string, Month> months;
};

/// The retentions and version limits in a table's settings.
TableSettings limits_in(const std::string& settings);
Units units_in(const std::string& settings);

}  // namespace weft::archive
