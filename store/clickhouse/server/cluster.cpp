#include "store/clickhouse/server/cluster.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/clickhouse/server/literal.hpp"
#include "store/clickhouse/server/series_rows.hpp"
#include "store/clickhouse/server/side_by_side.hpp"

namespace weft::clickhouse {

Cluster::Cluster(const ClickHouseOptions& options, const Layout& layout, const Parameters& insert_settings)
    : slots_(layout.slots), monitor_(options, layout) {
  for (size_t shard = 0; shard < layout.shards.size(); ++shard) {
    readers_.emplace_back(monitor_, shard, layout.shards[shard], options.timeout / 2, insert_settings);
    writers_.emplace_back(monitor_, shard, layout.shards[shard], options.timeout / 2);
  }
}

void Cluster::find_current_replicas() {
  side_by_side(size(), [this](size_t shard) { readers_[shard].find_current(); });
}

std::vector<Rows> Cluster::select(std::string_view query, const std::stop_token& stop) {
  std::vector<Rows> answers;
  for (size_t shard = 0; shard < size(); ++shard) answers.emplace_back(nullptr);
  side_by_side(size(), [&](size_t shard) { answers[shard] = readers_[shard].select(query, stop); });
  return answers;
}

std::vector<Client*> Cluster::all_replicas_if_in_step() {
  if (!problems().empty()) return {};
  std::vector<Client*> replicas;
  for (size_t shard = 0; shard < size(); ++shard) {
    for (const Report& report : monitor_.last_reports(shard)) {
      if (!report.state) return {};
      replicas.push_back(report.client);
    }
  }
  return replicas;
}

std::vector<InsertBatch> Cluster::split(const InsertBatch& insert_batch) {
  std::vector<InsertBatch> shares(size());
  const auto share_of = [&](uint64_t key) -> InsertBatch& { return shares[slots_[key % slots_.size()]]; };
  for (ByteReader entries(insert_batch.entries.view()); !entries.at_end();) {
    const auto [bytes, origin] = take_entry(entries);
    share_of(origin).entries.raw(bytes);
  }

  boost::unordered_flat_map<std::string_view, uint64_t, TextHash> hashes;
  const auto for_each_row = [&](const auto& visit) {
    for (ByteReader rows(insert_batch.cells.view()); !rows.at_end();) visit(take_cell(rows), &InsertBatch::cells);
    for (ByteReader rows(insert_batch.series.view()); !rows.at_end();)
      visit(take_series_row(rows), &InsertBatch::series);
  };
  for_each_row([&](const auto& row, auto /*table*/) { hashes.try_emplace(row.sensor); });
  if (hashes.empty()) return shares;
  // ClickHouse keeps a version of this hash that no library has any more, so it is asked.
  std::string sensors;
  for (const auto& [sensor, hash] : hashes) (sensors += sensors.empty() ? "" : ",") += literal(sensor);
  for (Rows rows = readers_[0].select(fmt::format("arrayJoin([{}]) AS sensor, cityHash64(sensor)", sensors), {});
       rows.next();) {
    uint64_t& hash = hashes.at(rows.text());
    hash = rows.fixed<uint64_t>();
  }
  for_each_row([&](const auto& row, auto table) { (share_of(hashes.at(row.sensor)).*table).raw(row.bytes); });
  return shares;
}

}  // namespace weft::clickhouse
