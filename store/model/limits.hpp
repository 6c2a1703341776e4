#pragma once

#include <cstddef>

namespace weft {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

/// What one request may ask of Weft.
struct Limits {
  size_t body_bytes = 64 * kMiB;  ///< After inflating.
  size_t record_bytes = kMiB;     ///< One line or record.
  size_t string_bytes = 64 * kKiB;
  size_t id_bytes = 16 * kKiB;  ///< A sensor's, which in line protocol is all of its tags.
  size_t name_bytes = kKiB;
  size_t json_depth = 32;
  size_t table_columns = 10'000;
  size_t output_columns = 100'000;
  size_t filled_buckets = 10'000'000;
};

}  // namespace weft
