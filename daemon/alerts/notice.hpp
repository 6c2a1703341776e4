#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/model/kept_cell.hpp"
#include "store/model/names.hpp"

namespace weft::alerting {

/// That one sensor has begun or ceased to fire.
struct Notice {
  uint64_t id = 0;  ///< Ascends, across restarts too.
  std::string alert;
  bool is_firing = false;
  TableName table;
  std::string sensor;
  std::string column;  ///< Empty for silence.
  KeptCell reading;
};

/// What a receiver is sent at once: one notice, or those of several sensors with the same alert and state.
struct Message {
  std::vector<Notice> listed;  ///< One for each sensor, as far as there is room. Never empty.
  size_t sensors = 1;
  std::vector<uint64_t> ids;  ///< Of all the notices that it stands for, ascending.
  bool is_trial = false;
};

}  // namespace weft::alerting
