#pragma once

#include <memory>

#include "query/result/result.hpp"

// Each of these takes a snapshot and plans a query, whose rows a `Page` then gives. They may block on the disk, and
// throw `Error`.

namespace weft {

/// Readings, or their aggregates.
std::unique_ptr<Result> select_readings(Store& store, Query query, const Resources& resources);
/// Each column's newest values.
std::unique_ptr<Result> select_latest(Store& store, Query query, const Resources& resources);
/// A row for each sensor, in order of name, with the columns `first`, `last` and `attributes`.
std::unique_ptr<Result> select_sensors(Store& store, Query query, const Resources& resources);

}  // namespace weft
