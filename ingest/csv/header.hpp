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
  std::vector<std::string> names;  ///< One for each column; empty for an unnamed one.
  std::vector<KeyClaim> claims;    ///< Of each of the names.
  std::vector<size_t> time_places;
  bool has_row_numbers = false;  ///< In the first column.
  const char* data = nullptr;    ///< The first row after the header and any rows of units.
  uint64_t data_line = 0;
  uint64_t line = 0;
  std::vector<uint64_t> readings_above;  ///< The lines of rows that are no titles, though the header follows them.

  /// Looks at the first rows of padded `text`. Nothing if it has no cell at all. Throws Fault::Invalid.
  static std::optional<CsvHeader> of(std::string_view text, const WriteOptions& options, const CsvTimes& times);

  /// The place of the column that wins a part of a role.
  [[nodiscard]] std::optional<size_t> place_of(KeyRole role, size_t part = 0) const;
  /// Says that no column is `key`, which `parameter` names.
  [[noreturn]] void fail_for_lack_of(std::string_view parameter, std::string_view key) const;
};

}  // namespace weft
