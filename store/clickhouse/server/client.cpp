#include "store/clickhouse/server/client.hpp"

#include <algorithm>
#include <array>

namespace weft::clickhouse {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kConnectPatience{3000};
constexpr size_t kMostErrorBytes = 16 * kKiB;
/// Until this much of an answer has come, nothing of it is used, so another server can still be asked instead.
constexpr size_t kFirstRowsBytes = 256 * kKiB;

/// An unknown user, a wrong or missing password, and an address that is not let in.
constexpr std::array kAccessCodes{192, 193, 194, 195, 516};

bool has_code(std::string_view body, std::span<const int> codes) {
  return std::ranges::any_of(codes, [&](int code) {
    return body.find(fmt::format("Code: {},", code)) != std::string_view::npos ||
           body.find(fmt::format("Code: {}.", code)) != std::string_view::npos;
  });
}

/// Passes a request to stop on to another source.
struct PassOn {
  std::stop_source target;
  void operator()() const { target.request_stop(); }
};

std::string selecting(std::string_view query) {
  return fmt::format("SELECT toUInt8({}), {} FORMAT RowBinary", kRowMark, query);
}

}  // namespace

Client::Client(const ClickHouseOptions& options) : timeout_(options.timeout / kMillisecond) {
  for (const std::string& url : options.urls) {
    servers_.emplace_back(Peer::Options{
        .url = Url::parse(url).value(),
        .ca_file = options.tls_ca,
        .user = options.username,
        .password = options.password,
        .is_direct = true,  // A proxy is for the way out, and must not see the database's password and readings.
        .connect_patience = std::min(kConnectPatience, timeout_),
        .patience = timeout_,
        .if_unreachable = "start ClickHouse, or check `urls` under [store.clickhouse]",
        .if_untrusted = "check the host in `urls`, or name its authority with `tls_ca`"});
  }
}

Rows Client::ask(Peer& server, const Call& call) {
  const std::stop_source either;
  auto on_stop = std::make_shared<std::stop_callback<PassOn>>(call.stop, PassOn{either});
  const std::stop_callback on_giving_up(call.give_up, PassOn{either});
  std::unique_ptr<RoundTrip> trip;
  try {
    const std::string target = "/?" + call.settings.to_form();
    trip = std::make_unique<RoundTrip>(
        server, RoundTrip::Request{"POST", target, {}, call.body, call.patience, either.get_token()});
  } catch (const Error& error) {
    if (error.fault() == Fault::Invalid) throw Misconfigured(error.what());
    throw;
  }
  if (trip->status() == 200 && call.has_rows) {
    Rows rows(std::move(trip), std::move(on_stop));
    rows.read_ahead(kFirstRowsBytes);
    return rows;
  }

  const std::string body = trip->read_all(kMostErrorBytes);
  if (trip->status() == 200 && body.find("DB::Exception") == std::string::npos) return Rows(nullptr);
  const std::string message = fmt::format("{} answered {}: {}", server.url(), trip->status(), complaint_in(body));
  if (has_code(body, kAccessCodes)) throw Misconfigured(message + "; check `username` and `password`");
  throw Refusal(message);
}

Rows Client::ask_any(const Call& call) {
  const auto deadline = steady_clock::now() + timeout_ / 2;
  size_t server = preferred_;
  for (size_t left = servers_.size();;) {
    try {
      Rows rows = ask(servers_[server], call);
      preferred_ = server;
      return rows;
    } catch (const Refusal&) {
      // What one server is slow to refuse is the cluster's trouble, and the others would be as slow.
      if (steady_clock::now() > deadline || --left == 0) throw;
    } catch (const Error&) {
      if (call.stop.stop_requested()) fail(Fault::Unavailable, "the query was stopped; send it again");
      if (--left == 0) throw;
    }
    server = (server + 1) % servers_.size();
  }
}

Rows Client::select(std::string_view query, const std::stop_token& stop, const std::stop_token& give_up) {
  // Lists of names make long queries. Progress keeps a slow one from looking like a dead server.
  Parameters settings({{"max_query_size", "1000000000"},
                       {"max_ast_elements", "10000000"},
                       {"max_expanded_ast_elements", "10000000"},
                       {"max_bytes_before_external_sort", "500000000"},
                       {"max_bytes_before_external_group_by", "500000000"},
                       {"send_progress_in_http_headers", "1"},
                       {"http_headers_progress_interval_ms", std::to_string(timeout_.count() / 4)}});
  return ask_any(
      {.settings = std::move(settings), .body = selecting(query), .has_rows = true, .stop = stop, .give_up = give_up});
}

std::string Client::select_whole(std::string_view query, size_t most_bytes, const std::stop_token& give_up) {
  // So a late failure has its own status, and is not text among the rows.
  Parameters settings({{"wait_end_of_query", "1"}, {"buffer_size", std::to_string(most_bytes)}});
  const std::string statement = fmt::format("SELECT {} FORMAT RowBinary", query);
  return ask_any({.settings = std::move(settings), .body = statement, .has_rows = true, .give_up = give_up})
      .bytes(most_bytes);
}

void Client::execute(std::string_view statement, std::optional<std::chrono::milliseconds> patience) {
  const auto seconds = std::max<int64_t>(1, patience.value_or(timeout_).count() / 2000);
  Parameters settings({{"wait_end_of_query", "1"},
                       {"max_query_size", "1000000000"},
                       {"distributed_ddl_task_timeout", std::to_string(seconds)}});
  ask_any({.settings = std::move(settings), .body = statement, .patience = patience});
}

void Client::insert(std::string_view table, Parameters settings, std::string_view rows,
                    const std::stop_token& give_up) {
  settings.add("query", fmt::format("INSERT INTO {} FORMAT RowBinary", table));
  ask_any({.settings = std::move(settings), .body = rows, .give_up = give_up});
}

std::vector<std::optional<steady_clock::time_point>> Client::start_times(const std::stop_token& stop) {
  std::vector<std::optional<steady_clock::time_point>> starts;
  for (Peer& server : servers_) {
    auto& start = starts.emplace_back();
    try {
      Rows rows = ask(server, {.body = selecting("toUInt64(uptime())"), .has_rows = true, .stop = stop});
      while (rows.next()) start = steady_clock::now() - std::chrono::seconds(rows.fixed<uint64_t>());
    } catch (const Error&) {
      start.reset();
    }
  }
  return starts;
}

}  // namespace weft::clickhouse
