#include "store/upkeep/forgetting.hpp"

namespace weft {

std::optional<Duration> forgetting_interval(const Catalog& catalog, const CatalogSnapshot& table, size_t most_columns) {
  const size_t sensors = table.table->sensors().size();
  const size_t columns = table.table->columns().size();
  const size_t retired_columns = columns - table.state->column_count();
  const size_t retired = sensors - table.state->sensor_count() + retired_columns;
  if (retired == 0) return std::nullopt;
  const bool lacks_columns = retired_columns > 0 && columns > most_columns / 4 * 3;
  if (lacks_columns || (catalog.is_crowded() && retired * 64 >= sensors + columns)) return kUrgentForgetting;
  return retired * 4 >= sensors + columns ? 10 * kMinute : kDay;
}

}  // namespace weft
