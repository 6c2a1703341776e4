#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/model/kept_cell.hpp"
#include "store/model/names.hpp"

namespace weft::alerting {

/// The numbers are stored on disk.
enum class Phase : uint8_t { Clear = 0, Pending = 1, Firing = 2 };

/// Where one sensor stands with one rule. One that has been clear for the rule's `max_age` has none.
struct SensorState {
  Phase phase = Phase::Clear;
  /// The time of the reading that crossed the threshold, either way, or that silence followed. Earlier readings are
  /// ignored, so judging any times again changes nothing.
  Time since = 0;
  Time noticed = 0;  ///< When Weft saw that, from which the hold time runs if no more readings come.
  KeptCell latest;
};

using SensorStates = std::map<std::string, SensorState, std::less<>>;

/// How far a rule has got.
struct Progress {
  bool is_on_silence = false;
  Time checked_at = 0;
  Time horizon = kMinTime;   ///< Readings before this are history, and begin nothing.
  Time listening_since = 0;  ///< The end of the last outage that could make sensors seem silent.
};

struct RuleState {
  Progress progress;
  std::map<TableName, SensorStates> tables;
  size_t pending = 0;
  size_t firing = 0;
  std::string problem;  ///< Why its last check failed.

  /// Null if it has none.
  [[nodiscard]] const SensorState* find(const TableName& table, std::string_view sensor) const {
    const auto sensors = tables.find(table);
    if (sensors == tables.end()) return nullptr;
    const auto found = sensors->second.find(sensor);
    return found == sensors->second.end() ? nullptr : &found->second;
  }
};

}  // namespace weft::alerting
