#include "daemon/services/recent_writes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "query/planning/query.hpp"
#include "store/model/written_times.hpp"

namespace weft {
namespace {

constexpr size_t kEntryBytes = 96;
/// A reading that is dated further ahead is a mistake, and not worth waiting for.
constexpr Duration kFurthestAhead = kDay;

}  // namespace

void RecentWrites::watch(std::set<TableName> tables, Duration max_age) {
  const std::scoped_lock lock(mutex_);
  watched_ = std::move(tables);
  max_age_ = max_age;
  is_watching_ = !watched_.empty();
}

void RecentWrites::note(const Batch& batch) {
  if (!is_watching_) return;
  const auto is_watched = [this](const TableName& table) {
    return watched_.contains(table) || watched_.contains({table.space, std::string(kEveryTable)});
  };
  std::unique_lock lock(mutex_);
  if (std::ranges::none_of(batch.tables(), is_watched)) return;
  lock.unlock();
  is_active_ = true;
  const auto written = written_times(batch);
  const Time now = system_time();

  lock.lock();
  std::vector<OfTable*> tables;
  for (const TableName& table : batch.tables()) tables.push_back(is_watched(table) ? &tables_[table] : nullptr);
  for (const auto& [slot, times] : written) {
    const Batch::Name& sensor = batch.sensors()[slot];
    const TimeRange recent = times.intersection({now - max_age_, now + kFurthestAhead});
    if (tables[sensor.table] != nullptr && !recent.empty()) add(*tables[sensor.table], batch.name_text(sensor), recent);
  }
  memory_.force_resize(bytes_);
}

void RecentWrites::put_back(const TableName& table, const OfTable& writes) {
  const std::scoped_lock lock(mutex_);
  OfTable& own = tables_[table];
  own.of_every_sensor.extend(writes.of_every_sensor);
  for (const auto& [sensor, times] : writes.sensors) add(own, sensor, times);
  memory_.force_resize(bytes_);
}

void RecentWrites::add(OfTable& table, std::string_view sensor, TimeRange times) {
  if (bytes_ >= most_bytes_) return table.of_every_sensor.extend(times);
  const auto [entry, is_new] = table.sensors.try_emplace(std::string(sensor), times);
  entry->second.extend(times);
  if (is_new) bytes_ += kEntryBytes + sensor.size();
}

RecentWrites::Tables RecentWrites::take() {
  const std::scoped_lock lock(mutex_);
  bytes_ = 0;
  memory_.force_resize(0);
  return std::exchange(tables_, {});
}

}  // namespace weft
