#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "store/model/time.hpp"

namespace weft {

/// How a family's qualifiers sort. The numbers are stored on disk.
enum class ColumnOrder : uint8_t { Utf8 = 0, Ascii = 1, Bytes = 2, Long = 3, Natural = 4, Uuid = 5, TimeUuid = 6 };

struct FamilySettings {
  std::optional<Duration> retention;  ///< Without one, the table's holds.
  std::optional<uint32_t> max_versions;
  ColumnOrder column_order = ColumnOrder::Utf8;

  bool operator==(const FamilySettings&) const = default;
};

/// What is kept of readings once they expire.
struct SummarySettings {
  Duration every = kHour;             ///< Divides an hour.
  std::optional<Duration> retention;  ///< Without one, for ever.
  Time until = kMinTime;              ///< Set by the store: before it there are summaries, and no readings.

  bool operator==(const SummarySettings&) const = default;
};

struct TableSettings {
  std::optional<Duration> retention;  ///< Without one, everything is kept.
  Duration max_future = 30 * kDay;
  bool strict = false;                                          ///< Refuses families that are not in `families`.
  std::map<std::string, FamilySettings, std::less<>> families;  ///< The unnamed family is "".
  std::optional<SummarySettings> summary;
  uint64_t deleted_cells = 0;  ///< Set by the store: how many have ever been deleted, as opposed to expiring.

  /// The settings that hold for a family, declared or not, with the table's retention filled in.
  [[nodiscard]] FamilySettings of_family(std::string_view family) const {
    const auto declared = families.find(family);
    FamilySettings settings = declared == families.end() ? FamilySettings{} : declared->second;
    if (!settings.retention) settings.retention = retention;
    return settings;
  }

  bool operator==(const TableSettings&) const = default;
};

}  // namespace weft
