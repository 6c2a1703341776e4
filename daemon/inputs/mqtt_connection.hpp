#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "config/settings.hpp"

struct mosquitto;

namespace weft {

enum class MqttVersion { V311, V5 };

/// Its views last for the call that it is given to.
struct MqttMessage {
  std::string_view topic;
  std::string_view payload;
  bool is_replay;            ///< A retained message, sent because of a subscription and not because it was published.
  uint32_t subscription_id;  ///< Of the subscription that it came by; 0 if the broker does not say.
};

/// One connection to a broker. With handlers, it is in a persistent session; without, it only publishes. For one
/// thread.
class MqttConnection {
 public:
  struct Handlers {
    std::function<void(bool resumed_session)> accepted;
    /// In the order of the calls to `subscribe`; nothing for one that the broker refuses.
    std::function<void(std::optional<int> granted_qos)> subscribed;
    std::function<void(const MqttMessage&)> received;
  };

  /// In MQTT 5, the broker withholds a packet past `packet_bytes`. Throws Fault::Invalid for unusable settings.
  MqttConnection(const MqttSettings& settings, MqttVersion version, size_t packet_bytes, Handlers handlers);
  MqttConnection(const MqttConnection&) = delete;
  MqttConnection& operator=(const MqttConnection&) = delete;

  /// Tries each of the host's addresses, until one answers or `stop` is requested. After a stop, only drop it.
  static bool open(const std::shared_ptr<MqttConnection>& connection, const std::stop_token& stop);

  void subscribe(const std::string& filter, int qos, uint32_t id);
  /// At QoS 1. A refusal becomes the `problem`.
  void publish(const std::string& topic, std::string_view payload);
  [[nodiscard]] bool is_published() const { return is_published_; }
  [[nodiscard]] int socket() const;
  [[nodiscard]] bool wants_to_write() const;
  /// Reads some of what has come, for which `poll` gave `events`, and calls the handlers. False if it has ended.
  bool read(int events);
  /// Sends what is due, and with it the acknowledgement of every message so far. False if it has ended.
  bool write();
  void close();

  /// The first thing that went wrong.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// The reason code with which the broker answered, if it has.
  [[nodiscard]] std::optional<int> answer() const { return answer_; }
  [[nodiscard]] bool is_version_refused() const;

 private:
  void set_callbacks();
  int connect();
  bool succeeded(int status);
  void note_problem(std::string_view problem);

  const MqttSettings settings_;
  MqttVersion version_;
  size_t packet_bytes_;
  Handlers handlers_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
  bool takes_subscription_ids_ = false;
  bool is_published_ = false;
  std::optional<int> answer_;
  std::string problem_;
};

}  // namespace weft
