#include "tools/weft/influx/client.hpp"

#include <chrono>
#include <cstdlib>

#include "ingest/text/text.hpp"
#include "net/round_trip.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

using Receive = std::function<void(InfluxRows&)>;

constexpr const char* kChunkRows = "2000";
constexpr size_t kMostChunkBytes = 1024 * kMiB;
constexpr std::string_view kCredentialsAdvice =
    "put an admin's name and password in INFLUX_USERNAME and INFLUX_PASSWORD";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Peer::Options influx_in(const Parameters& arguments) {
  std::string text(arguments.one("influx").value_or(""));
  if (text.find("://") == std::string::npos) text.insert(0, "http://");
  // The message does not repeat it, as it may hold a password.
  const auto url = text.find_first_of("@?") == std::string::npos ? Url::parse(text) : std::nullopt;
  if (!url) fail(Fault::Invalid, "--influx must be http://HOST:PORT or https://HOST:PORT; {}", kCredentialsAdvice);
  return {.url = *url,
          .ca_file = std::string(arguments.one("ca").value_or("")),
          .user = variable("INFLUX_USERNAME"),
          .password = variable("INFLUX_PASSWORD"),
          .connect_patience = std::chrono::seconds(30),
          .patience = std::chrono::minutes(30),
          .if_unreachable = "start InfluxDB, or check --influx",
          .if_untrusted = "check the host in --influx, or name its authority with --ca"};
}

void check_head(const RoundTrip& trip) {
  const unsigned status = trip.status();
  if (status == 401 || status == 403) {
    fail(Fault::Unauthorized, "InfluxDB answered {}; {}", status, kCredentialsAdvice);
  }
  if (status != 200) {
    fail(status >= 500 ? Fault::Unavailable : Fault::Invalid, "the server answered {} {}; check --influx", status,
         Quoted{trip.header("X-Influxdb-Error")});
  }
  if (trip.header("Content-Type") != "application/x-msgpack") {
    fail(Fault::Invalid, "the server does not answer as InfluxDB 1.4 to 1.11 do; check --influx");
  }
}

void read_series(MessagePack& answer, size_t statement, const Receive& receive) {
  InfluxRows rows{statement};
  for (uint32_t keys = answer.map(); keys > 0; --keys) {
    const std::string_view key = answer.text();
    if (key == "name") {
      rows.measurement = answer.text();
    } else if (key == "tags") {
      for (uint32_t tags = answer.map(); tags > 0; --tags) rows.tags.push_back({answer.text(), answer.text()});
    } else if (key == "columns") {
      for (uint32_t columns = answer.array(); columns > 0; --columns) rows.columns.push_back(answer.text());
    } else {
      if (key == "values") rows.size = rows.values.emplace(answer).array();
      answer.skip();
    }
  }
  if (rows.size > 0) receive(rows);
}

/// Reads a whole answer, or one of its results.
void read_results(MessagePack& answer, bool is_result, const Receive& receive) {
  size_t statement = 0;
  for (uint32_t keys = answer.map(); keys > 0; --keys) {
    const std::string_view key = answer.text();
    if (key == "error") fail(Fault::Invalid, "InfluxDB says: {}", answer.text());
    if (key == "statement_id") {
      statement = answer.integer();
    } else if (key == "results" && !is_result) {
      for (uint32_t results = answer.array(); results > 0; --results) read_results(answer, true, receive);
    } else if (key == "series") {
      for (uint32_t series = answer.array(); series > 0; --series) read_series(answer, statement, receive);
    } else {
      answer.skip();
    }
  }
}

void read_whole_chunks(std::string& bytes, const Receive& receive) {
  std::string_view rest = bytes;
  while (auto chunk = MessagePack::take_from(rest)) read_results(*chunk, false, receive);
  bytes.erase(0, bytes.size() - rest.size());
}

}  // namespace

std::string quoted_identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char byte : name) {
    if (byte == '"' || byte == '\\' || byte == '\n') quoted += '\\';
    quoted += byte == '\n' ? 'n' : byte;
  }
  return quoted + '"';
}

InfluxClient::InfluxClient(const Parameters& arguments) : peer_(influx_in(arguments)) {}

void InfluxClient::query(std::string_view database, std::string statements, const Receive& receive) {
  const std::string form = Parameters({{"db", std::string(database)},
                                       {"q", std::move(statements)},
                                       {"epoch", "ns"},
                                       {"chunked", "true"},
                                       {"chunk_size", kChunkRows}})
                               .to_form();
  RoundTrip trip(
      peer_,
      {"POST", "/query", {"Accept: application/x-msgpack", "Content-Type: application/x-www-form-urlencoded"}, form});
  check_head(trip);
  std::string bytes;
  size_t partial_bytes = 0;
  for (std::string_view piece; !(piece = trip.read()).empty();) {
    bytes += piece;
    // Only a walk through a chunk shows whether it is whole, so that is not tried for every piece.
    if (bytes.size() < 2 * partial_bytes) continue;
    read_whole_chunks(bytes, receive);
    partial_bytes = bytes.size();
    if (partial_bytes > kMostChunkBytes) fail(Fault::TooLarge, "InfluxDB sent over 1 GiB in one chunk");
  }
  read_whole_chunks(bytes, receive);
  if (!bytes.empty()) fail(Fault::Unavailable, "InfluxDB's answer broke off");
}

}  // namespace weft
