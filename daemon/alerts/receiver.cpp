#include "daemon/alerts/receiver.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <poll.h>
#include <strings.h>

#include "daemon/inputs/mqtt_connection.hpp"
#include "daemon/system/stop_event.hpp"
#include "net/round_trip.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::alerting {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kPatience = 10s;
constexpr size_t kMostReplyBytes = 4 * kKiB;

bool is_content_type(const Parameters::Entry& header) { return strcasecmp(header.first.c_str(), "Content-Type") == 0; }

BodyTemplate body_of(const ReceiverSettings& settings) {
  const auto given = std::ranges::find_if(settings.headers, is_content_type);
  try {
    return {settings.body, given == settings.headers.end() ? "" : given->second};
  } catch (const Error& error) {
    fail(Fault::Invalid, "{}: notify.{}.body: {}", settings.origin, settings.name, error.what());
  }
}

/// False if the broker may not speak that version. Throws if it fails otherwise.
bool publish_as(MqttVersion version, const ReceiverSettings& settings, const std::string& body,
                const std::stop_token& stop) {
  const MqttSettings& broker = *settings.broker;
  const auto connection =
      std::make_shared<MqttConnection>(broker, version, kMostReplyBytes, MqttConnection::Handlers{});
  const auto give_up = [&](std::string_view problem) {
    fail(Fault::Unavailable, "MQTT {}:{}: {}", broker.host, broker.port, problem);
  };
  if (!MqttConnection::open(connection, stop)) give_up(stop.stop_requested() ? "stopped" : connection->problem());

  const StopEvent event(stop);
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (bool is_sent = false; !connection->is_published();) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) give_up("it took too long to answer");
    if (connection->answer() == 0 && !std::exchange(is_sent, true)) connection->publish(settings.mqtt_topic, body);
    const int events = event.wait(connection->socket(), POLLIN | (connection->wants_to_write() ? POLLOUT : 0), 100ms);
    const bool is_open = (events == 0 || connection->read(events)) && connection->write();
    if (connection->is_published() || (is_open && connection->problem().empty())) continue;
    if (version == MqttVersion::V5 && (connection->is_version_refused() || !connection->answer())) return false;
    give_up(connection->problem());
  }
  connection->close();
  return true;
}

}  // namespace

Receiver::Receiver(ReceiverSettings settings)
    : settings_(std::move(settings)), body_(body_of(settings_)), publishing_(std::make_unique<std::mutex>()) {
  if (settings_.broker) return;
  headers_.push_back("Content-Type: " + body_.content_type());
  for (const Parameters::Entry& header : settings_.headers) {
    if (!is_content_type(header)) headers_.push_back(header.first + ": " + header.second);
  }
  peer_ = std::make_unique<Peer>(Peer::Options{.url = *Url::parse(settings_.server),
                                               .ca_file = settings_.tls_ca,
                                               .connect_patience = kPatience,
                                               .patience = kPatience,
                                               .if_unreachable = "check its url",
                                               .if_untrusted = "give its authority as tls_ca"});
}

std::optional<DeliveryFailure> Receiver::send(const Message& message, const std::stop_token& stop) const {
  std::optional<DeliveryFailure> refusal;
  const std::optional<Error> failure = failure_of([&] {
    const std::string body = body_.render(message);
    if (peer_) {
      refusal = post(body, stop);
      return;
    }
    const std::scoped_lock lock(*publishing_);
    // Only version 5 tells of a topic that the access list forbids.
    if (!publish_as(MqttVersion::V5, settings_, body, stop)) publish_as(MqttVersion::V311, settings_, body, stop);
  });
  return failure ? DeliveryFailure{failure->what()} : refusal;
}

std::optional<DeliveryFailure> Receiver::post(const std::string& body, const std::stop_token& stop) const {
  RoundTrip trip(*peer_,
                 {.method = "POST", .target = settings_.target, .headers = headers_, .body = body, .stop = stop});
  const unsigned status = trip.status();
  std::string reply;
  static_cast<void>(failure_of([&] { reply = trip.read_all(kMostReplyBytes); }));  // The status has said it all.
  if (status / 100 == 2) return std::nullopt;
  const bool is_about_message = status == 400 || status == 413 || status == 422;
  // The page for a wrong path may well repeat the path.
  return DeliveryFailure{
      fmt::format("{} answered {}{}", settings_.server, status, is_about_message ? " " + in_quotes(reply) : ""),
      is_about_message, trip.retry_after_seconds() * kSecond};
}

}  // namespace weft::alerting
