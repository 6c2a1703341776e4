#include "daemon/inputs/mqtt_input.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <mosquitto.h>
#include <poll.h>
#include <spdlog/spdlog.h>

#include "daemon/inputs/message_writer.hpp"
#include "daemon/system/stop_event.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstRetry = 100ms;
constexpr std::chrono::milliseconds kLongestRetry = 5s;
constexpr int kReadsPerSync = 10'000;
constexpr int kSubscriptionRefused = 0x80;

struct Topic {
  TopicPattern pattern;
  WriteOptions options;
  int qos;
};

std::vector<Topic> topics_of(const MqttSettings& mqtt, const Settings& settings) {
  std::vector<Topic> topics;
  for (const MqttSubscription& subscription : mqtt.subscriptions) {
    WriteOptions options = write_options(subscription.mapping, settings);
    try {
      topics.push_back({TopicPattern(subscription.topic), std::move(options), subscription.qos});
    } catch (const Error& error) {
      fail(Fault::Invalid, "{}: {}", subscription.mapping.origin, error.what());
    }
  }
  return topics;
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

std::string describe(int status) {
  return status == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(status);
}

/// libmosquitto acknowledges a message before handing it over. But when told that the program has threads of its
/// own, it only queues what it would send, until `mosquitto_loop_write`: so that call waits for the sync.
class MqttInput {
 public:
  MqttInput(const MqttSettings& mqtt, Store& store, Services& services)
      : settings_(mqtt),
        broker_(fmt::format("{}:{}", mqtt.host, mqtt.port)),
        topics_(topics_of(mqtt, services.settings)),
        services_(services),
        writer_(Input::Mqtt, store, services) {
    [[maybe_unused]] static const int initialized = mosquitto_lib_init();
    client_.reset(mosquitto_new(mqtt.client_id.c_str(), /*clean_session=*/false, this));
    if (!client_) fail(Fault::Invalid, "MQTT {}: client_id: {}", broker_, describe(MOSQ_ERR_ERRNO));
    mosquitto_threaded_set(client(), true);
    mosquitto_int_option(client(), MOSQ_OPT_TCP_NODELAY, 1);
    check("username", mosquitto_username_pw_set(client(), or_null(mqtt.username), or_null(mqtt.password)));
    if (mqtt.tls) {
      // The last argument keeps OpenSSL from asking a terminal for a key's pass phrase.
      check("cannot read tls_ca, tls_certificate or tls_key",
            mosquitto_tls_set(client(), or_null(mqtt.tls_ca), mqtt.tls_ca.empty() ? "/etc/ssl/certs" : nullptr,
                              or_null(mqtt.tls_certificate), or_null(mqtt.tls_key),
                              [](char*, int, int, void*) { return 0; }));
    }
    mosquitto_log_callback_set(client(), [](mosquitto*, void* self, int level, const char* text) {
      if (level == MOSQ_LOG_ERR) of(self).note_cause(text);
    });
    mosquitto_connect_callback_set(client(), [](mosquitto*, void* self, int code) { of(self).on_connect(code); });
    mosquitto_message_callback_set(
        client(), [](mosquitto*, void* self, const mosquitto_message* message) { of(self).on_message(*message); });
    mosquitto_subscribe_callback_set(
        client(), [](mosquitto*, void* self, int, int, const int* granted) { of(self).on_subscribed(granted[0]); });
  }

  void run(const std::stop_token& stop) {
    const StopEvent event(stop);
    while (!stop.stop_requested()) {
      cause_.clear();
      note_cause(describe(converse(stop, event)));
      if (std::exchange(connected_, false)) --services_.activity.mqtt_connections;
      if (stop.stop_requested()) break;
      if (cause_ != last_cause_) spdlog::warn("MQTT {}: no connection, and trying again: {}", broker_, cause_);
      last_cause_ = cause_;
      std::ignore = event.wait(-1, 0, retry_);
      retry_ = std::min(retry_ * 2, kLongestRetry);
    }
  }

 private:
  static MqttInput& of(void* self) { return *static_cast<MqttInput*>(self); }
  mosquitto* client() { return client_.get(); }

  void check(std::string_view what, int status) const {
    if (status != MOSQ_ERR_SUCCESS) fail(Fault::Invalid, "MQTT {}: {}: {}", broker_, what, describe(status));
  }

  /// One connection, from its start to its end.
  int converse(const std::stop_token& stop, const StopEvent& event) {
    int status = mosquitto_connect_async(client(), settings_.host.c_str(), settings_.port,
                                         static_cast<int>(settings_.keep_alive / kSecond));
    while (status == MOSQ_ERR_SUCCESS && !stop.stop_requested()) {
      std::ignore = event.wait(mosquitto_socket(client()), POLLIN | (mosquitto_want_write(client()) ? POLLOUT : 0), 1s);
      status = read_waiting(event);
      if (!writer_.settle(stop)) return MOSQ_ERR_CONN_LOST;
      if (status == MOSQ_ERR_SUCCESS) status = mosquitto_loop_write(client(), 1);
      if (status == MOSQ_ERR_SUCCESS) status = mosquitto_loop_misc(client());
    }
    if (status == MOSQ_ERR_SUCCESS && mosquitto_disconnect(client()) == MOSQ_ERR_SUCCESS) {
      mosquitto_loop_write(client(), 1);
    }
    return status;
  }

  int read_waiting(const StopEvent& event) {
    const int socket = mosquitto_socket(client());
    for (int reads = 0; reads < kReadsPerSync && !writer_.full(); ++reads) {
      const int events = event.wait(socket, POLLIN, 0ms);
      if (events == 0) break;
      int status = mosquitto_loop_read(client(), 1);
      // During a TLS handshake, the library takes a dead socket for one that is still connecting.
      if (status == MOSQ_ERR_SUCCESS && (events & POLLHUP) != 0) status = MOSQ_ERR_CONN_LOST;
      if (status == MOSQ_ERR_SUCCESS) continue;
      note_cause(describe(status));
      return status;
    }
    return MOSQ_ERR_SUCCESS;
  }

  void note_cause(std::string_view cause) {
    if (cause_.empty()) cause_ = cause;
  }

  void on_connect(int code) {
    if (code != 0) return note_cause(mosquitto_connack_string(code));
    connected_ = true;
    ++services_.activity.mqtt_connections;
    retry_ = kFirstRetry;
    last_cause_.clear();
    answered_topics_ = 0;
    for (const Topic& topic : topics_)
      mosquitto_subscribe(client(), nullptr, topic.pattern.filter().c_str(), topic.qos);
  }

  void on_subscribed(int granted_qos) {
    if (answered_topics_ == topics_.size()) return;
    const std::string filter = in_quotes(topics_[answered_topics_++].pattern.filter());
    if (granted_qos == kSubscriptionRefused) {
      spdlog::error("MQTT {}: the broker refused the subscription to {}; check its access list", broker_, filter);
    } else {
      spdlog::info("MQTT {}: subscribed to {} at QoS {}", broker_, filter, granted_qos);
    }
  }

  void on_message(const mosquitto_message& message) {
    Activity& activity = services_.activity;
    ++activity.mqtt_messages;
    const auto size = static_cast<size_t>(message.payloadlen);
    if (size == 0) return;  // It only clears a retained message.
    if (size > services_.settings.limits.body_bytes) {
      return activity.reject(Input::Mqtt, message.topic, 0, "the message is larger than `body` under [limits]");
    }
    for (const Topic& topic : topics_) {
      auto names = topic.pattern.match(message.topic);
      if (!names) continue;
      text_.resize(size + kTextPadding);
      std::copy_n(static_cast<const char*>(message.payload), size, text_.begin());
      // The broker sets `retain` only on what it replays to a new subscription.
      return writer_.add(topic.options, text_.data(), size, message.topic, {std::move(*names), message.retain});
    }
    activity.reject(Input::Mqtt, message.topic, 0,
                    "no subscription matches; the broker's session holds an old one, which a new client_id sheds");
  }

  const MqttSettings& settings_;
  std::string broker_;
  std::vector<Topic> topics_;
  Services& services_;
  MessageWriter writer_;
  std::unique_ptr<mosquitto, decltype(&mosquitto_destroy)> client_{nullptr, mosquitto_destroy};
  Buffer<char> text_;
  bool connected_ = false;
  size_t answered_topics_ = 0;
  std::string cause_;       ///< The first thing that went wrong with this connection.
  std::string last_cause_;  ///< Logged once, however often it recurs.
  std::chrono::milliseconds retry_ = kFirstRetry;
};

}  // namespace

void check_mqtt(const MqttSettings& mqtt, const Settings& settings) { topics_of(mqtt, settings); }

std::jthread start_mqtt_input(const MqttSettings& mqtt, Store& store, Services& services) {
  return std::jthread([input = std::make_unique<MqttInput>(mqtt, store, services)](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "weft-mqtt");
    input->run(stop);
  });
}

}  // namespace weft
