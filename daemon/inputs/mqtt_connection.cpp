#include "daemon/inputs/mqtt_connection.hpp"

#include <algorithm>
#include <cerrno>
#include <future>
#include <system_error>
#include <thread>

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>

#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr uint16_t kMostUnacknowledged = 10'000;
constexpr uint32_t kNeverExpires = UINT32_MAX;
constexpr int kFirstRefusalCode = 0x80;
constexpr std::chrono::milliseconds kStopCheckPeriod{50};

struct Properties {
  Properties() = default;
  Properties(const Properties&) = delete;
  Properties& operator=(const Properties&) = delete;
  ~Properties() { mosquitto_property_free_all(&list); }

  mosquitto_property* list = nullptr;
};

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

std::string describe(int status) {
  return status == MOSQ_ERR_ERRNO ? std::generic_category().message(errno) : mosquitto_strerror(status);
}

const char* describe_refusal(int code) {
  if (code == MQTT_RC_NOT_AUTHORIZED) return "not authorised; check `username` and `password`";
  return code < kFirstRefusalCode ? mosquitto_connack_string(code) : mosquitto_reason_string(code);
}

MqttConnection& connection_at(void* self) { return *static_cast<MqttConnection*>(self); }

}  // namespace

MqttConnection::MqttConnection(const MqttSettings& settings, MqttVersion version, size_t packet_bytes,
                               Handlers handlers)
    : settings_(settings),
      version_(version),
      packet_bytes_(std::min<size_t>(packet_bytes, MQTT_MAX_PAYLOAD)),
      handlers_(std::move(handlers)),
      client_(nullptr, mosquitto_destroy) {
  const auto check = [&](std::string_view what, int status) {
    if (status == MOSQ_ERR_SUCCESS) return;
    fail(Fault::Invalid, "MQTT {}:{}: {}: {}", settings.host, settings.port, what, describe(status));
  };
  [[maybe_unused]] static const int initialized = mosquitto_lib_init();
  client_.reset(mosquitto_new(settings.client_id.c_str(), /*clean_session=*/!handlers_.received, this));
  mosquitto* const client = client_.get();
  check("client_id", client != nullptr ? MOSQ_ERR_SUCCESS : MOSQ_ERR_ERRNO);
  // libmosquitto acknowledges a message before handing it over. But when told that the program has threads of its
  // own, it only queues what it would send, until `mosquitto_loop_write`.
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  if (version == MqttVersion::V5) mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5);
  check("username", mosquitto_username_pw_set(client, or_null(settings.username), or_null(settings.password)));
  if (settings.tls) {
    // The last argument keeps OpenSSL from asking a terminal for a key's pass phrase.
    check("cannot read tls_ca, tls_certificate or tls_key",
          mosquitto_tls_set(client, or_null(settings.tls_ca), settings.tls_ca.empty() ? "/etc/ssl/certs" : nullptr,
                            or_null(settings.tls_certificate), or_null(settings.tls_key),
                            [](char*, int, int, void*) { return 0; }));
  }
  set_callbacks();
}

void MqttConnection::set_callbacks() {
  mosquitto* const client = client_.get();
  mosquitto_log_callback_set(client, [](mosquitto*, void* self, int level, const char* text) {
    if (level == MOSQ_LOG_ERR) connection_at(self).note_problem(text);
  });
  mosquitto_connect_v5_callback_set(
      client, [](mosquitto*, void* self, int code, int flags, const mosquitto_property* properties) {
        MqttConnection& connection = connection_at(self);
        connection.answer_ = code;
        if (code != 0) return connection.note_problem(describe_refusal(code));
        uint8_t takes_ids = connection.version_ == MqttVersion::V5 ? 1 : 0;
        mosquitto_property_read_byte(properties, MQTT_PROP_SUBSCRIPTION_ID_AVAILABLE, &takes_ids, false);
        connection.takes_subscription_ids_ = takes_ids != 0;
        if (connection.handlers_.accepted) connection.handlers_.accepted((flags & 1) != 0);
      });
  mosquitto_disconnect_callback_set(client, [](mosquitto*, void* self, int code) {
    if (code >= kFirstRefusalCode) connection_at(self).note_problem(mosquitto_reason_string(code));
  });
  mosquitto_publish_v5_callback_set(client, [](mosquitto*, void* self, int, int code, const mosquitto_property*) {
    if (code >= kFirstRefusalCode) return connection_at(self).note_problem(mosquitto_reason_string(code));
    connection_at(self).is_published_ = true;
  });
  if (!handlers_.received) return;
  mosquitto_subscribe_callback_set(client, [](mosquitto*, void* self, int, int, const int* granted) {
    connection_at(self).handlers_.subscribed(*granted < kFirstRefusalCode ? std::optional(*granted) : std::nullopt);
  });
  mosquitto_message_v5_callback_set(
      client, [](mosquitto*, void* self, const mosquitto_message* message, const mosquitto_property* properties) {
        uint32_t id = 0;
        mosquitto_property_read_varint(properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER, &id, false);
        const std::string_view payload(static_cast<const char*>(message->payload), message->payloadlen);
        connection_at(self).handlers_.received({message->topic, payload, message->retain, id});
      });
}

int MqttConnection::connect() {
  Properties properties;
  if (version_ == MqttVersion::V5 && handlers_.received) {
    mosquitto_property_add_int32(&properties.list, MQTT_PROP_SESSION_EXPIRY_INTERVAL, kNeverExpires);
    mosquitto_property_add_int32(&properties.list, MQTT_PROP_MAXIMUM_PACKET_SIZE, packet_bytes_);
    mosquitto_property_add_int16(&properties.list, MQTT_PROP_RECEIVE_MAXIMUM, kMostUnacknowledged);
  }
  return mosquitto_connect_bind_v5(client_.get(), settings_.host.c_str(), settings_.port,
                                   static_cast<int>(settings_.keep_alive / kSecond), nullptr, properties.list);
}

// Only the library's blocking call goes on to a host's next address. It may take minutes, so a stop leaves it behind.
bool MqttConnection::open(const std::shared_ptr<MqttConnection>& connection, const std::stop_token& stop) {
  std::packaged_task<bool()> attempt([connection] { return connection->succeeded(connection->connect()); });
  std::future<bool> opened = attempt.get_future();
  std::thread thread(std::move(attempt));
  while (opened.wait_for(kStopCheckPeriod) != std::future_status::ready) {
    if (!stop.stop_requested()) continue;
    thread.detach();
    return false;
  }
  thread.join();
  return opened.get();
}

void MqttConnection::subscribe(const std::string& filter, int qos, uint32_t id) {
  Properties properties;
  if (takes_subscription_ids_) mosquitto_property_add_varint(&properties.list, MQTT_PROP_SUBSCRIPTION_IDENTIFIER, id);
  mosquitto_subscribe_v5(client_.get(), nullptr, filter.c_str(), qos, 0, properties.list);
}

void MqttConnection::publish(const std::string& topic, std::string_view payload) {
  const auto size = static_cast<int>(payload.size());
  succeeded(mosquitto_publish(client_.get(), nullptr, topic.c_str(), size, payload.data(), 1, /*retain=*/false));
}

int MqttConnection::socket() const { return mosquitto_socket(client_.get()); }

bool MqttConnection::wants_to_write() const { return mosquitto_want_write(client_.get()); }

bool MqttConnection::read(int events) {
  if (!succeeded(mosquitto_loop_read(client_.get(), 1))) return false;
  // During a TLS handshake, the library takes a dead socket for one that is still connecting.
  return (events & POLLHUP) == 0 || succeeded(MOSQ_ERR_CONN_LOST);
}

bool MqttConnection::write() {
  return succeeded(mosquitto_loop_write(client_.get(), 1)) && succeeded(mosquitto_loop_misc(client_.get()));
}

void MqttConnection::close() {
  if (mosquitto_disconnect(client_.get()) == MOSQ_ERR_SUCCESS) mosquitto_loop_write(client_.get(), 1);
}

bool MqttConnection::is_version_refused() const {
  return answer_ == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION || answer_ == CONNACK_REFUSED_PROTOCOL_VERSION;
}

bool MqttConnection::succeeded(int status) {
  if (status != MOSQ_ERR_SUCCESS) note_problem(describe(status));
  return status == MOSQ_ERR_SUCCESS;
}

void MqttConnection::note_problem(std::string_view problem) {
  if (problem_.empty()) problem_ = problem;
}

}  // namespace weft
