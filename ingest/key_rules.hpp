#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ingest/write_options.hpp"

// Which key is which, for JSON's paths and CSV's column names alike.

namespace weft {

enum class KeyRole : uint8_t { Plain, Sensor, Timestamp, Column, Value, PairName, PairValue };

constexpr bool is_half_of_pair(KeyRole role) { return role == KeyRole::PairName || role == KeyRole::PairValue; }

/// What a key may be. Of the keys that claim one part of a role, the lowest rank wins, and the others are plain.
struct KeyClaim {
  KeyRole role = KeyRole::Plain;
  uint8_t part = 0;  ///< Its place among keys that are joined.
  uint8_t rank = 0;
};

/// The most keys that `sensor_key` or `time_key` may join.
constexpr size_t kMaxKeyParts = 8;

constexpr std::string_view kNoSensorAdvice =
    "name it with a key called sensor, sensor_id, device, device_id or entity_id, with sensor_key=KEY, or with "
    "sensor=ID";

/// Names match whatever their case, spaces, `_` and `-`, but the exact spelling ranks first.
KeyClaim claim_of(std::string_view path, const KeyOptions& keys);
struct KeySample {
  std::string_view name;
  bool is_likely;
};
/// For a message about a missing key: ` (perhaps "a" or "b")`, or if none is likely ` (it has "a", "b", ...)`.
std::string likely_keys(std::span<const KeySample> keys);
/// Whether a pattern matches `path`, or a path that it lies under.
bool is_listed(std::string_view path, std::span<const std::string> patterns);
/// The column of a plain key; nothing if it is not kept.
std::optional<std::string_view> column_of(std::string_view path, const KeyOptions& keys);

}  // namespace weft
