#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "daemon/alerts/body_template.hpp"
#include "net/peer.hpp"

namespace weft::alerting {

/// Why a message was not delivered.
struct DeliveryFailure {
  std::string reason;             ///< It leaves out the URL's path, which is often a secret.
  bool is_about_message = false;  ///< Others may yet be taken.
  Duration retry_after = 0;
};

/// The webhook or MQTT topic of a `[notify.NAME]` table.
class Receiver {
 public:
  /// Throws Fault::Invalid, naming the line.
  explicit Receiver(ReceiverSettings settings);

  [[nodiscard]] const ReceiverSettings& settings() const { return settings_; }
  /// Returns once the server or broker has acknowledged it, or has failed to. Thread-safe.
  [[nodiscard]] std::optional<DeliveryFailure> send(const Message& message, const std::stop_token& stop) const;

 private:
  [[nodiscard]] std::optional<DeliveryFailure> post(const std::string& body, const std::stop_token& stop) const;

  ReceiverSettings settings_;
  BodyTemplate body_;
  std::vector<std::string> headers_;
  std::unique_ptr<Peer> peer_;              ///< Null for MQTT.
  std::unique_ptr<std::mutex> publishing_;  ///< Two connections with its client id would end each other.
};

}  // namespace weft::alerting
