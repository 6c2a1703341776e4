#include "store/clickhouse/server/database.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <numeric>
#include <thread>

namespace weft::clickhouse {
namespace {

constexpr std::string_view kCellTypes =
    "tbl String, sensor String, col String, time Int64, kind UInt8, num Float64, bits UInt64, str String, ver UInt64";
constexpr Duration kPartitionWidth = 28 * kDay;
constexpr std::chrono::hours kMergePatience{1};
constexpr std::chrono::milliseconds kPurgePoll{100};

}  // namespace

std::string Database::qualified(std::string_view name) const { return fmt::format("`{}`.{}", options_.database, name); }

std::string Database::shard_of(std::string_view name) const {
  return fmt::format("{}{}", name, options_.cluster.empty() ? "" : "_shard");
}

std::string Database::on_cluster() const {
  return options_.cluster.empty() ? "" : fmt::format(" ON CLUSTER `{}`", options_.cluster);
}

void Database::create(std::string_view name, std::string_view columns, std::string_view keys,
                      std::string_view shard_key) {
  const auto create_table = [&](std::string_view table, std::string_view engine) {
    client_.execute(fmt::format("CREATE TABLE IF NOT EXISTS {}{} ({}) ENGINE = {}", qualified(table), on_cluster(),
                                columns, engine));
  };
  if (options_.cluster.empty()) return create_table(name, fmt::format("ReplacingMergeTree(ver) {}", keys));
  // Skipping a block that it has seen before, ClickHouse would skip the repeat of one that it has lost.
  create_table(shard_of(name),
               fmt::format("ReplicatedReplacingMergeTree('/clickhouse/tables/{{shard}}/{}/{}', '{{replica}}', ver) {} "
                           "SETTINGS replicated_deduplication_window = 0",
                           options_.database, name, keys));
  create_table(name, fmt::format("Distributed('{}', '{}', '{}', {})", options_.cluster, options_.database,
                                 shard_of(name), shard_key));
}

uint64_t Database::choose_quorum() {
  std::vector<uint64_t> shards;
  for (Rows rows = client_.select(
           fmt::format("count() FROM system.clusters WHERE cluster = '{}' GROUP BY shard_num", options_.cluster));
       rows.next();) {
    shards.push_back(rows.fixed<uint64_t>());
  }
  if (shards.empty()) {
    throw Misconfigured(
        fmt::format("ClickHouse has no cluster \"{}\"; `cluster` names one of its remote_servers", options_.cluster));
  }
  const auto [fewest, most] = std::ranges::minmax(shards);
  if (options_.quorum > fewest)
    throw Misconfigured(fmt::format("`quorum` is {}, but a shard has only {} replicas", *options_.quorum, fewest));
  // An insert carries one quorum to all shards.
  const uint64_t quorum = options_.quorum.value_or(fewest);
  if (quorum < most) replicas_.emplace(options_, std::reduce(shards.begin(), shards.end()));
  return quorum;
}

Parameters Database::choose_insert_settings() {
  Parameters settings;
  // Each is unknown to old servers, which behave so anyway.
  const std::map<std::string, std::string, std::less<>> newer{{"max_partitions_per_insert_block", "0"},
                                                              {"async_insert", "0"}};
  for (Rows rows = client_.select("name FROM system.settings"); rows.next();) {
    if (const auto known = newer.find(rows.text()); known != newer.end()) settings.add(known->first, known->second);
  }
  if (options_.cluster.empty()) return settings;

  settings.add("insert_distributed_sync", "1");
  settings.add("insert_quorum", std::to_string(choose_quorum()));
  settings.add("insert_quorum_timeout", std::to_string(options_.timeout / kMillisecond / 2));
  return settings;
}

void Database::prepare() {
  if (is_prepared_) return;
  const std::lock_guard guard(prepare_mutex_);
  if (is_prepared_) return;
  insert_settings_ = choose_insert_settings();

  // A change to the whole cluster needs every server, so none is made without need. The catalog is made last.
  std::string engine;
  for (Rows rows = client_.select(
           fmt::format("engine FROM system.tables WHERE database = '{}' AND name = 'catalog'", options_.database));
       rows.next();) {
    engine = rows.text();
  }
  if (engine.empty()) {
    client_.execute(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`{}", options_.database, on_cluster()));
    for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
      create(name_of(order), kCellTypes,
             fmt::format("PARTITION BY intDiv(time, {}) ORDER BY (tbl, {})", kPartitionWidth,
                         order == KeyOrder::BySensor ? "sensor, col, time" : "time, sensor, col"),
             "cityHash64(sensor)");
    }
    create("catalog", "origin UInt64, seq UInt64, ver UInt64, changes String", "ORDER BY (origin, seq)", "origin");
  } else if ((engine == "Distributed") == options_.cluster.empty()) {
    throw Misconfigured(fmt::format("database {} was made {} `cluster`; set that as it was, or name another `database`",
                                    options_.database, options_.cluster.empty() ? "with" : "without"));
  }
  is_prepared_ = true;
}

void Database::insert(const InsertBatch& insert_batch) {
  prepare();
  std::vector<std::future<void>> inserts;
  const auto start = [&](std::string name, std::string_view rows) {
    if (rows.empty()) return;
    inserts.push_back(std::async(
        std::launch::async, [this, name = std::move(name), rows] { client_.insert(name, insert_settings_, rows); }));
  };
  start(catalog(), insert_batch.entries.view());
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) start(table(order), insert_batch.cells.view());
  for (std::future<void>& insert : inserts) insert.get();
  if (replicas_) replicas_->wait_for_inserts();
}

void Database::purge(std::span<const std::string> conditions, const std::stop_token& stop) {
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
    // Each statement rewrites every part that it touches, so conditions share them.
    std::vector<std::string> alternatives;
    for (const std::string& condition : conditions) {
      // Asked for no column, each shard of 18.16 sends one of its own choice, and those cannot be joined.
      const std::string any_cell = fmt::format("ver FROM {} WHERE {} LIMIT 1", table(order), condition);
      if (client_.select_number(any_cell, stop) == 0) continue;
      const bool has_room = !alternatives.empty() && alternatives.back().size() < kPurgeBytes;
      (has_room ? alternatives.back() += " OR " : alternatives.emplace_back()) += fmt::format("({})", condition);
    }
    for (const std::string& cells : alternatives)
      client_.execute(fmt::format("ALTER TABLE {}{} DELETE WHERE {}", shard(order), on_cluster(), cells));
  }
}

void Database::merge() {
  // In 18.16 only a shard's leader can be told to merge, and a purge skips the newest part until another comes.
  if (!options_.cluster.empty()) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::nanoseconds(options_.timeout);
  const std::string unfinished =
      fmt::format("count() FROM system.mutations WHERE database = '{}' AND is_done = 0", options_.database);
  for (; client_.select_number(unfinished) > 0; std::this_thread::sleep_for(kPurgePoll)) {
    if (std::chrono::steady_clock::now() > deadline)
      fail(Fault::Unavailable, "ClickHouse is still dropping deleted readings; ask again later");
  }
  for (const KeyOrder order : {KeyOrder::BySensor, KeyOrder::ByTime}) {
    client_.execute(fmt::format("OPTIMIZE TABLE {} FINAL", table(order)), kMergePatience);
  }
}

double Database::cell_bytes(KeyOrder order) {
  const uint64_t thousandths = client_.select_number(
      fmt::format("toUInt64(intDivOrZero(sum(bytes_on_disk) * 1000, sum(rows))) FROM system.parts "
                  "WHERE database = '{}' AND table = '{}' AND active",
                  options_.database, shard_of(name_of(order))));
  return static_cast<double>(thousandths) / 1000;
}

}  // namespace weft::clickhouse
