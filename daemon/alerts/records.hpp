#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/alerts/notice.hpp"
#include "daemon/alerts/states.hpp"
#include "store/disk/bytes.hpp"

// What the journal's frames hold. docs/formats.md has their bytes.

namespace weft::alerting {

struct ProgressRecord {
  std::string alert;
  Progress progress;
};

struct StateRecord {
  std::string alert;
  TableName table;
  std::string sensor;
  std::optional<SensorState> state;  ///< Nothing to forget it.
};

struct OwedRecord {
  std::string receiver;
  Notice notice;
};

struct DeliveredRecord {
  std::string receiver;
  std::string alert;
  std::vector<uint64_t> ids;
};

using AlertRecord = std::variant<ProgressRecord, StateRecord, OwedRecord, DeliveredRecord>;

void write_record(ByteWriter& out, const AlertRecord& record);
/// Throws Fault::Corrupt.
AlertRecord read_record(ByteReader& in);

}  // namespace weft::alerting
