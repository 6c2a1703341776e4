#include "store/clickhouse/server/replicas.hpp"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace weft::clickhouse {
namespace {

constexpr std::chrono::milliseconds kPoll{5};

bool has_unread_log(Client& server, const std::string& tables, const std::stop_token& stop) {
  std::vector<std::string> unopened;  // Paths, as SQL.
  for (Rows rows = server.select(
           fmt::format(
               "toUInt8(is_readonly OR log_max_index > 0), toString(tuple(concat(zookeeper_path, '/log'))) FROM {} "
               "AND (is_readonly OR log_pointer <= log_max_index)",
               tables),
           stop);
       rows.next();) {
    if (rows.fixed<uint8_t>() != 0) return true;
    unopened.emplace_back(rows.text());
  }
  // The highest index is 0 both in an empty log and in one of a single entry.
  return std::ranges::any_of(unopened, [&](const std::string& path) {
    return server.select_number("count() FROM system.zookeeper WHERE path = " + path, stop) > 0;
  });
}

}  // namespace

Replicas::Replicas(const ClickHouseOptions& options, size_t servers)
    : database_(options.database), knows_all_(options.urls.size() >= servers) {
  ClickHouseOptions one = options;
  for (const std::string& url : options.urls) {
    one.urls = {url};
    servers_.emplace_back(one);
  }
}

void Replicas::wait_for(Client& server, const std::stop_token& stop) const {
  const std::string tables = fmt::format("system.replicas WHERE database = '{}'", database_);
  // A replica first copies the shard's log to its queue, and then fetches the parts.
  for (bool has_read_log = false; !stop.stop_requested(); std::this_thread::sleep_for(kPoll)) {
    try {
      has_read_log = has_read_log || !has_unread_log(server, tables, stop);
      if (has_read_log &&
          server.select_number(fmt::format("count() FROM {} AND inserts_in_queue > 0", tables), stop) == 0)
        return;
    } catch (const Refusal&) {
      continue;  // It runs, and may answer reads.
    } catch (const Error&) {
      return;  // It is down, and will know that it is behind when it starts.
    }
  }
}

void Replicas::wait_for_inserts() {
  if (!knows_all_) return std::this_thread::sleep_for(kStaleAfter);
  const auto deadline = std::chrono::steady_clock::now() + kStaleAfter;
  std::stop_source late;
  std::vector<std::future<void>> waits;
  for (Client& server : servers_)
    waits.push_back(std::async(std::launch::async, [&] { wait_for(server, late.get_token()); }));
  for (const std::future<void>& wait : waits) wait.wait_until(deadline);
  late.request_stop();
}

}  // namespace weft::clickhouse
