#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/address.hpp"
#include "config/forward_settings.hpp"
#include "config/token.hpp"
#include "store/clickhouse/server/options.hpp"
#include "store/model/limits.hpp"
#include "store/model/parameters.hpp"
#include "store/model/time.hpp"

// config/weft.toml says what each setting means.

namespace weft {

constexpr std::string_view kDefaultAddress = "127.0.0.1:8686";

/// A write's parameters, for senders that cannot give them.
struct Mapping {
  Parameters parameters;
  std::string origin;  ///< Where the settings say so, for the errors of whoever reads `parameters`.
};

struct HttpSettings {
  SocketAddress listen = SocketAddress::parse(kDefaultAddress);
  bool allow_anyone = false;
  std::vector<std::string> hosts;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  Duration idle_timeout = 60 * kSecond;
  std::optional<size_t> max_connections;
  std::optional<size_t> threads;
};

struct UdpSettings {
  SocketAddress listen = SocketAddress::parse(kDefaultAddress);
  std::vector<Network> allow;  ///< If empty, the listener has to be on loopback.
  size_t receive_buffer_bytes = 16 * kMiB;
  Mapping mapping;
};

struct MqttSubscription {
  std::string topic;
  int qos = 1;
  Mapping mapping;
};

struct MqttSettings {
  std::string host = "localhost";
  uint16_t port = 1883;
  std::string client_id = "weft";
  std::string username;
  std::string password;
  bool tls = false;
  std::filesystem::path tls_ca;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  Duration keep_alive = 30 * kSecond;
  std::vector<MqttSubscription> subscriptions;
};

/// A `[notify.NAME]` table.
struct ReceiverSettings {
  std::string name;
  std::string origin;
  std::string server;  ///< A webhook's URL, up to its path.
  std::string target;  ///< The rest of it.
  std::filesystem::path tls_ca;
  std::vector<Parameters::Entry> headers;
  std::optional<MqttSettings> broker;  ///< In place of a webhook.
  std::string mqtt_topic;
  std::string body;
  Duration group_wait = 30 * kSecond;
};

/// An `[alerts.NAME]` table.
struct AlertSettings {
  std::string name;
  std::string origin;
  Parameters selectors;  ///< As a query's, with `derive` and `filter`.
  Duration silent = 0;   ///< Zero for a threshold.
  Duration hold = 0;
  Duration max_age = 10 * kMinute;
  std::vector<std::string> notify;
};

struct StoreSettings {
  std::optional<ClickHouseOptions> clickhouse;  ///< Without it, the embedded store.
};

struct Settings {
  std::filesystem::path data = "weft-data";
  size_t memory_bytes = 0;
  Duration commit_interval = 0;
  size_t disk_reserve_bytes = 128 * kMiB;
  std::string log_level = "info";
  bool is_read_only = false;  ///< Then there is no UDP, MQTT, forwarding or alert.
  Limits limits;
  StoreSettings store;
  HttpSettings http;
  std::vector<UdpSettings> udp;
  std::vector<MqttSettings> mqtt;
  std::vector<ReceiverSettings> receivers;
  std::vector<AlertSettings> alerts;
  std::vector<ForwardSettings> forward;
  std::vector<Token> tokens;
  std::map<std::string, Mapping, std::less<>> mappings;
};

/// The command line, as typed. It overrides the file.
struct Flags {
  std::optional<std::string> config;
  std::optional<std::string> data;
  std::optional<std::string> http;
  std::optional<std::string> udp;
  std::optional<std::string> memory;
  bool is_read_only = false;
};

/// Reads the file that `flags` names, if any. Throws Fault::Invalid, naming the line or the flag.
Settings load_settings(const Flags& flags);
/// The same, for a file's text. Relative paths in it are taken from the folder of `flags.config`.
Settings parse_settings(std::string_view toml, const Flags& flags);

}  // namespace weft
