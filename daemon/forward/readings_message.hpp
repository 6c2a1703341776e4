#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/report.hpp"
#include "store/disk/bytes.hpp"
#include "store/model/limits.hpp"
#include "store/table_view.hpp"

// The content of a message of readings: chunks of any tables of one namespace. docs/formats.md has its bytes.

namespace weft::forward {

/// About what the receiver needs to hold each row of `chunk`.
std::vector<size_t> unpacked_bytes_by_row(const Chunk& chunk);
size_t unpacked_bytes(const Chunk& chunk);

/// Appends a chunk that has rows.
void write_readings(std::string_view table, const TableView& view, const Selection& selection, const Chunk& chunk,
                    ByteWriter& out);

/// What the receiver takes.
struct ReadingRules {
  std::string space;
  Limits limits;
  size_t most_unpacked_bytes;
  /// Throws `Error` for a sensor whose readings are to be refused.
  std::function<void(const TableName&, std::string_view)> check_sensor;
};

/// Adds the rows that the rules allow to `batch`, and counts all in `report`.
/// Throws Fault::Corrupt, and Fault::TooLarge past `most_unpacked_bytes`.
void read_readings(std::string_view content, const ReadingRules& rules, Batch& batch, Report& report);

/// Puts a reading's table, sensor and time before the reason why it is refused.
std::string describe_refusal(std::string_view table, std::string_view sensor, Time time, std::string_view reason);

}  // namespace weft::forward
