#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/csv/dates.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/write_options.hpp"

namespace weft {

/// What the top of a file says: how cells are parted, what the columns are called, and where the times are.
struct CsvHeader {
  char separator = ',';
  std::vector<std::string> names;         ///< One for each column; empty for an unnamed one.
  std::vector<KeyClaim> claims;           ///< Of each of the names.
  std::vector<std::string> first_values;  ///< The cells of the first reading, for messages.
  std::vector<std::string> units;         ///< By place, from the row under the names. There may be fewer, or none.
  std::vector<size_t> time_places;
  std::optional<cctz::time_zone> zone;  ///< If the header gives it, and `tz` does not.
  bool has_row_numbers = false;         ///< In the first column.
  size_t data_offset = 0;               ///< Of the first row after the header and any rows of units.
  uint64_t data_line = 0;
  uint64_t line = 0;
  std::vector<uint64_t> readings_above;  ///< The lines of rows that are no titles, though the header follows them.

  /// Looks at the first rows of padded `text`. Nothing if it has no cell at all. Throws Fault::Invalid.
  static std::optional<CsvHeader> of(std::string_view text, const WriteOptions& options);

  /// The place of the column that wins a part of a role.
  [[nodiscard]] std::optional<size_t> place_of(KeyRole role, size_t part = 0) const;
  /// As `likely_keys`, of the columns whose first value passes `test`.
  [[nodiscard]] std::string likely_columns(bool (*test)(std::string_view)) const;
  /// Says that no column is `key`, which `parameter` names.
  [[noreturn]] void fail_for_lack_of(std::string_view parameter, std::string_view key) const;
};

}  // namespace weft
