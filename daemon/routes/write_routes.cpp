#include "daemon/routes/route_table.hpp"
#include "daemon/upload/upload.hpp"
#include "ingest/reader.hpp"
#include "store/model/policy_names.hpp"

namespace weft {
namespace {

Response write_readings(const Request& request) {
  return upload(request, write_options(request.parameters, request.services.settings, request.head.content_type));
}

/// `db` and `rp`, or `bucket` as DB or DB/POLICY.
std::string influx_namespace(const Parameters& parameters) {
  std::string_view database = parameters.one("db").value_or("");
  std::string_view policy = parameters.one("rp").value_or("");
  if (const std::string_view bucket = parameters.one("bucket").value_or(""); !bucket.empty()) {
    if (!database.empty()) fail(Fault::Invalid, "give either db or bucket, not both");
    database = database_of(bucket);
    policy = policy_of(bucket, database).value_or(policy);
  }
  return namespace_of_policy(database.empty() ? kDefaultNamespace : database, policy);
}

/// InfluxDB's clients send parameters that mean nothing here, and empty ones for what they leave unsaid.
Response write_as_influx(const Request& request) {
  Parameters parameters;
  parameters.add("format", "line");
  parameters.add("namespace", influx_namespace(request.parameters));
  PartialWrite partial = PartialWrite::Accepted;
  for (const auto& [name, value] : request.parameters.entries()) {
    if (value.empty()) continue;
    if (name == "precision") parameters.add(name, value);
    if (name == "accept_partial" && !request.parameters.flag(name)) partial = PartialWrite::Refused;
  }
  return upload(request, write_options(parameters, request.services.settings), partial);
}

constexpr size_t kMostSummaryBytes = 8 * kMiB;
/// The batch, and then the summaries on their way into blocks.
constexpr size_t kMemoryPerSummaryByte = 6;

/// All of them or none.
Response import_summaries(const Request& request) {
  if (request.body.view().size() > kMostSummaryBytes)
    fail(Fault::TooLarge, "send at most {} MiB of summaries at a time", kMostSummaryBytes / kMiB);
  reserve(request, kMemoryPerSummaryByte * request.body.view().size());
  Parameters parameters = request.parameters;
  parameters.add("format", "line");
  parameters.add("precision", "ns");
  const WriteOptions options = write_options(parameters, request.services.settings);
  request.grant.require_namespace(options.table.space);
  Batch batch;
  Report report;
  read_message(options, request.body, batch, report);
  if (!report.refusals.empty())
    fail(Fault::Invalid, "nothing was stored; line {}: {}", report.refusals[0].line, report.refusals[0].reason);
  request.store.write_summaries(batch);
  return no_content();
}

}  // namespace

void add_write_routes(std::vector<Route>& table) {
  table.push_back({.method = "POST",
                   .path = "/v1/readings",
                   .need = Need::Write,
                   .lane = Lane::Network,
                   .handle = write_readings,
                   .takes_readings = true});
  const std::vector<std::string_view> space{"namespace"};
  table.push_back(taking_body({"POST", "/v1/summaries", Need::Admin, Lane::Change, import_summaries, space}));
  for (const std::string_view path : {"/write", "/api/v2/write", "/api/v3/write_lp"}) {
    table.push_back({.method = "POST",
                     .path = path,
                     .need = Need::Write,
                     .lane = Lane::Network,
                     .handle = write_as_influx,
                     .takes_readings = true,
                     .influx = true});
  }
}

}  // namespace weft
