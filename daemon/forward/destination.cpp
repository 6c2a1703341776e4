#include "daemon/forward/destination.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include <simdjson.h>

#include "daemon/forward/frame.hpp"
#include "net/round_trip.hpp"
#include "store/model/error.hpp"
#include "store/model/limits.hpp"
#include "store/model/parameters.hpp"

namespace weft::forward {
namespace {

constexpr size_t kMostReplyBytes = kMiB;
constexpr size_t kMostQuotedBytes = 600;

Fault fault_of(unsigned status) {
  if (status == 401) return Fault::Unauthorized;
  if (status == 403) return Fault::Forbidden;
  if (status == 413) return Fault::TooLarge;
  return status >= 500 || status == 408 || status == 409 || status == 429 ? Fault::Unavailable : Fault::Invalid;
}

/// The other end's words go to the log, so they must not break its lines.
std::string printable(simdjson::simdjson_result<simdjson::dom::element> element) {
  std::string_view text;
  if (element.get(text) != simdjson::SUCCESS) return "no reason was given";
  return name_problem(text, kMostQuotedBytes) ? in_quotes(text) : std::string(text);
}

}  // namespace

Destination::Destination(const ForwardSettings& settings, DaemonId sender)
    : settings_(settings),
      peer_({.url = Url::parse(settings.url).value_or(Url{}),
             .ca_file = settings.tls_ca,
             .connect_patience = std::chrono::seconds(10),
             .patience = std::chrono::seconds(30),
             .if_unreachable = "check the link, and the url under [[forward]]",
             .if_untrusted = "name its authority as tls_ca under [[forward]]"}),
      sender_(sender),
      stream_(checksum(settings.key(), sender)),
      sequence_(std::max<Time>(0, system_time() / kMicrosecond)) {}

Destination::Receipt Destination::send(std::string_view path, const std::string& space, const Via& via,
                                       std::string_view content, const std::stop_token& stop) {
  Parameters parameters;
  if (!space.empty()) parameters.add("namespace", space);
  for (const DaemonId daemon : via) parameters.add("daemon", std::to_string(daemon));
  parameters.add("daemon", std::to_string(sender_));
  parameters.add("stream", std::to_string(stream_));
  parameters.add("sequence", std::to_string(++sequence_));
  std::vector<std::string> headers{"Content-Type: application/octet-stream"};
  if (!settings_.token.empty()) headers.push_back("Authorization: Bearer " + settings_.token);
  const std::string target = fmt::format("{}?{}", path, parameters.to_form());
  const std::string body = frame_of(content);

  RoundTrip trip(peer_, {.method = "POST", .target = target, .headers = headers, .body = body, .stop = stop});
  simdjson::dom::parser parser;
  const auto reply = parser.parse(trip.read_all(kMostReplyBytes));
  if (trip.status() == 404) fail(Fault::Invalid, "it answered 404; check the url, and that its Weft is new enough");
  if (trip.status() != 200) {
    // The clock may have been set back since an earlier start.
    if (uint64_t last = 0; reply["last_sequence"].get(last) == simdjson::SUCCESS) sequence_ = std::max(sequence_, last);
    fail(fault_of(trip.status()), "it answered {}: {}", trip.status(), printable(reply["error"]));
  }
  Receipt receipt{.sent_bytes = body.size()};
  // A captive portal answers 200 too.
  if (reply["daemon"].get(receipt.daemon) != simdjson::SUCCESS ||
      reply["accepted"].get(receipt.accepted) != simdjson::SUCCESS ||
      reply["rejected"].get(receipt.rejected) != simdjson::SUCCESS) {
    fail(Fault::Invalid, "what answered is not Weft; check the url");
  }
  if (receipt.daemon == sender_) {
    fail(Fault::Invalid,
         "that is this daemon, or one with a copy of its forward.journal; remove the copy and restart it");
  }
  if (receipt.rejected > 0) receipt.first_refusal = printable(reply["errors"].at(0)["reason"]);
  return receipt;
}

}  // namespace weft::forward
