#pragma once

#include <span>

#include "daemon/alerts/ledger.hpp"
#include "daemon/alerts/sensor_batch.hpp"

namespace weft::alerting {

/// Judges, in order, each reading that the batch's sensors have in `times`. Rules that derive the same columns, or
/// none, share one scan. Returns whether there was any.
bool judge_thresholds(std::span<const Rule* const> rules, SensorBatch& batch, TimeRange times, Ledger& ledger,
                      const Resources& resources);

}  // namespace weft::alerting
