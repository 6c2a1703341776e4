#include "store/clickhouse/write/surplus_versions.hpp"

#include <random>

#include "store/clickhouse/scan/conditions.hpp"
#include "store/clickhouse/server/purges.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft::clickhouse {
namespace {

constexpr size_t kMostConditions = 32;

/// Takes from the front of `spans` as many as one purge holds. Each reaches back to the start of time.
std::string take_spans(const View& view, std::span<const Tombstone::Span>& spans) {
  std::string sensors;
  std::string ends;
  for (; !spans.empty() && sensors.size() + ends.size() < kPurgeBytes; spans = spans.subspan(1)) {
    const std::string_view comma = sensors.empty() ? "" : ",";
    sensors += fmt::format("{}{}", comma, literal(view.sensor_name(spans.front().sensor)));
    // As text, since a list of numbers of both signs has no type.
    ends += fmt::format("{}'{}'", comma, spans.front().times.last + 1);
  }
  return fmt::format("time < toInt64(transform(sensor, [{}], [{}], '{}'))", sensors, ends, kMinTime);
}

}  // namespace

std::vector<std::string> surplus_versions(const View& view, Version version, const std::stop_token& stop) {
  std::vector<std::string> conditions;
  std::minstd_rand random(std::random_device{}());
  size_t seen = 0;
  const auto offer = [&](std::string condition) {  // Reservoir sampling.
    if (++seen <= kMostConditions) {
      conditions.push_back(std::move(condition));
    } else if (const size_t slot = random() % seen; slot < kMostConditions) {
      conditions[slot] = std::move(condition);
    }
  };
  for_each_surplus(view, view.settings(), view.everything(), stop, [&](const Tombstones& surplus) {
    for (const auto& tombstone : surplus) {
      const Erasure of_any_sensor = Erasure::of(*tombstone, *view.catalog().table, version);
      for (const std::string& cells : erased_cells(view.table(), of_any_sensor)) {
        for (std::span<const Tombstone::Span> spans = tombstone->spans; !spans.empty();)
          offer(fmt::format("{} AND {}", cells, take_spans(view, spans)));
      }
    }
  });
  return conditions;
}

}  // namespace weft::clickhouse
