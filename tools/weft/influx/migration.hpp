#pragma once

#include "store/model/parameters.hpp"

namespace weft {

/// Copies the InfluxDB 1.x at the argument `influx`, or with `dry_run` counts what it holds. Tells of its progress.
/// Returns whether Weft then holds all of it.
///
/// It keeps no state: a shard's measurement is passed over if Weft has as many values of each field in its time.
bool import_influx(const Parameters& arguments);

}  // namespace weft
