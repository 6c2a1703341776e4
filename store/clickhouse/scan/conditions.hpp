#pragma once

#include "store/clickhouse/catalog/mirror.hpp"
#include "store/clickhouse/server/literal.hpp"
#include "store/view/tombstone.hpp"

// Conditions on a stored table, as SQL.

namespace weft::clickhouse {

constexpr std::string_view kCellAsFloat = "multiIf(kind = 1, num, kind = 2, toFloat64(toInt64(bits)), toFloat64(bits))";

std::string time_literal(Time time);
/// Nothing, or conditions that each start with AND.
std::string and_within(TimeRange times);
using SensorTime = std::pair<std::string_view, Time>;
/// The cells of some sensors, each from before a time of its own.
std::string before_times(std::span<const SensorTime> ends);

/// A selection's series. To keep the text short it may let in other columns and, unless it has just one, other sensors.
std::string selected_series(const KnownTable& table, const Selection& selection);
std::string selected_columns(const KnownTable& table, std::span<const ColumnId> columns);
/// Of a selection's cells, those not deleted, erased, or under `hidden`'s tombstones without spans.
std::string living_cells(const KnownTable& table, const IndexedSelection& selection, const Tombstones& hidden);
/// Whether a range delete hides a cell.
bool is_erased(const KnownTable& table, std::string_view sensor, std::string_view column, Time time, Version version);
/// The cells of `column` that pass a filter. Nothing if ClickHouse could not compare them exactly.
std::optional<std::string> passing_cells(std::string_view column, const Filter& filter);

}  // namespace weft::clickhouse
