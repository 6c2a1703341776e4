#include "store/clickhouse/server/database.hpp"

#include <map>

#include <spdlog/spdlog.h>

#include "store/clickhouse/server/cluster.hpp"
#include "store/clickhouse/server/series_rows.hpp"
#include "store/clickhouse/server/series_upkeep.hpp"
#include "store/clickhouse/server/side_by_side.hpp"

namespace weft::clickhouse {
namespace {

Parameters choose_insert_settings(Client& client) {
  Parameters settings;
  settings.add("insert_quorum", "0");
  // Each is unknown to old servers, which behave so anyway.
  const std::map<std::string, std::string, std::less<>> newer{{"max_partitions_per_insert_block", "0"},
                                                              {"async_insert", "0"}};
  for (Rows rows = client.select("name FROM system.settings"); rows.next();) {
    if (const auto known = newer.find(rows.text()); known != newer.end()) settings.add(known->first, known->second);
  }
  return settings;
}

}  // namespace

Database::Database(const ClickHouseOptions& options) : options_(options), client_(options) {}

Database::~Database() = default;

void Database::prepare() {
  if (is_prepared_) return;
  const std::lock_guard guard(prepare_mutex_);
  if (is_prepared_) return;
  insert_settings_ = choose_insert_settings(client_);
  std::optional<Layout> layout;
  if (!options_.cluster.empty()) layout = read_layout(client_, options_);
  create_missing_tables(client_, options_);
  if (layout) cluster_ = std::make_unique<Cluster>(options_, *layout, insert_settings_);
  is_prepared_ = true;
}

void Database::find_current_replicas() {
  prepare();
  if (cluster_) cluster_->find_current_replicas();
  if (is_series_filled_) return;
  const std::lock_guard guard(fill_mutex_);
  fill_series(*this);
  is_series_filled_ = true;
}

Rows Database::select(std::string_view query, const std::stop_token& stop, Sorting sorting) {
  prepare();
  return cluster_ ? Rows(cluster_->select(query, stop), std::move(sorting)) : client_.select(query, stop);
}

uint64_t Database::select_number(std::string_view query, const std::stop_token& stop) {
  uint64_t sum = 0;
  for (Rows rows = select(query, stop); rows.next();) sum += rows.fixed<uint64_t>();
  return sum;
}

void Database::insert(const InsertBatch& insert_batch) {
  prepare();
  if (!cluster_ || cluster_->size() == 1) return insert_into(0, insert_batch);
  const std::vector<InsertBatch> shares = cluster_->split(insert_batch);
  side_by_side(shares.size(), [&](size_t shard) { insert_into(shard, shares[shard]); });
}

void Database::insert_if_quick(InsertBatch insert_batch) {
  using namespace std::chrono_literals;
  if (insert_batch.size_bytes() == 0) return;
  const std::unique_lock lock(optional_mutex_, std::try_to_lock);
  if (!lock || (optional_insert_.valid() && optional_insert_.wait_for(0s) != std::future_status::ready)) return;
  optional_insert_ = std::async(std::launch::async, [this, rows = std::move(insert_batch)] {
    try {
      insert(rows);
    } catch (const Error& error) {
      spdlog::debug("some rows that would have spared work are dropped: {}", error.what());
    }
  });
  optional_insert_.wait_for(1s);
}

void Database::insert_into(size_t shard, const InsertBatch& insert_batch) {
  std::vector<Insert> inserts;
  if (insert_batch.entries.size() > 0) inserts.push_back({catalog(), insert_batch.entries.view()});
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
    if (insert_batch.cells.size() > 0) inserts.push_back({table(order), insert_batch.cells.view()});
  }
  send(shard, inserts);

  // These follow their cells, so that whoever sees an arrival can find what it brought.
  ByteWriter states;
  states.raw(insert_batch.series.view());
  add_series_rows(insert_batch.cells.view(), states);
  if (states.size() > 0) send(shard, std::array{Insert{series(), states.view()}});
}

void Database::send(size_t shard, std::span<const Insert> inserts) {
  if (inserts.empty()) return;
  if (cluster_) return cluster_->writer(shard).insert(inserts, insert_settings_);
  side_by_side(inserts.size(),
               [&](size_t each) { client_.insert(inserts[each].table, insert_settings_, inserts[each].rows); });
}

void Database::delete_rows(std::string_view table, std::string_view condition) {
  prepare();
  const std::string statement = fmt::format("ALTER TABLE {} DELETE WHERE {}", table, condition);
  if (!cluster_) return client_.execute(statement);
  for (size_t shard = 0; shard < cluster_->size(); ++shard) cluster_->writer(shard).execute(statement);
}

std::vector<Client*> Database::all_servers_if_in_step() {
  prepare();
  return cluster_ ? cluster_->all_replicas_if_in_step() : std::vector{&client_};
}

double Database::cell_bytes(KeyOrder order) {
  double bytes = 0;
  double cells = 0;
  for (Rows rows = select(fmt::format("sum(bytes_on_disk), sum(rows) FROM system.parts "
                                      "WHERE database = '{}' AND table = '{}' AND active",
                                      options_.database, local_name(options_, name_of(order))));
       rows.next();) {
    bytes += static_cast<double>(rows.fixed<uint64_t>());
    cells += static_cast<double>(rows.fixed<uint64_t>());
  }
  return cells == 0 ? 0 : bytes / cells;
}

std::vector<std::string> Database::problems() const {
  return is_prepared_ && cluster_ ? cluster_->problems() : std::vector<std::string>{};
}

}  // namespace weft::clickhouse
