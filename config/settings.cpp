#include "config/settings.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <set>
#include <sstream>
#include <system_error>

#include "config/memory_size.hpp"
#include "config/sections.hpp"
#include "net/url.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr size_t kGiB = 1024 * kMiB;
constexpr size_t kLeastMemoryBytes = 64 * kMiB;
constexpr size_t kLargestSizeBytes = 1024 * 1024 * kGiB;
constexpr std::string_view kAnyone = "anyone";
constexpr std::string_view kOff = "off";
constexpr std::array<std::string_view, 4> kLogLevels{"debug", "info", "warning", "error"};
constexpr std::array<std::string_view, 2> kBackends{"local", "clickhouse"};

void read_limits(Section& section, Limits& limits) {
  section.read_size("body", kKiB, kGiB, limits.body_bytes);
  section.read_size("record", 64, kGiB, limits.record_bytes);
  section.read_size("string", 1, 16 * kMiB, limits.string_bytes);
  section.read_size("name", 16, 32 * kKiB, limits.name_bytes);
  limits.id_bytes = std::max(limits.id_bytes, limits.name_bytes);
  section.read_size("id", 16, 32 * kKiB, limits.id_bytes);
  const auto read_count = [&](std::string_view key, size_t most, size_t& count) {
    count = section.count(key, 1, most).value_or(count);
  };
  read_count("json_depth", 512, limits.json_depth);
  read_count("table_columns", 1'000'000, limits.table_columns);
  read_count("output_columns", 10'000'000, limits.output_columns);
  read_count("filled_buckets", 1'000'000'000'000, limits.filled_buckets);
}

void read_clickhouse(Section& section, ClickHouseOptions& options) {
  section.read_list("urls", [&](const std::string& url) {
    if (!Url::parse(url)) {
      fail(Fault::Invalid, "write each as http://HOST:8123 or https://HOST:8443; `username` and `password` go apart");
    }
    options.urls.push_back(url);
  });
  const auto read_name = [&](std::string_view key, std::string& name) {
    section.read_text(key, [&](const std::string& text) {
      const auto is_plain = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte == '-'; };
      if (text.empty() || !std::ranges::all_of(text, is_plain)) fail(Fault::Invalid, "use letters, digits, _ and -");
      name = text;
    });
  };
  read_name("cluster", options.cluster);
  read_name("database", options.database);
  section.read("username", options.username);
  section.read_secret("password", "password_file", options.password);
  section.read("tls_ca", options.tls_ca);
  section.read_duration("timeout", kSecond, kHour, options.timeout);
  options.quorum = section.count("quorum", 1, 100);
  section.read_size("log_limit", 64 * kKiB, kLargestSizeBytes, options.log_limit_bytes);
  if (options.quorum && options.cluster.empty()) section.refuse("a quorum needs a `cluster`");
}

void read_store(Section& section, StoreSettings& store) {
  std::string backend = "local";
  section.read_choice("backend", kBackends, backend);
  section.table("clickhouse", [&](Section& table) { read_clickhouse(table, store.clickhouse.emplace()); });
  if (backend == "local" && store.clickhouse && !section.has("backend")) {
    section.refuse(R"(add backend = "clickhouse" to use [store.clickhouse], or backend = "local" to ignore it)");
  }
  if (backend == "local") return store.clickhouse.reset();
  if (!store.clickhouse || store.clickhouse->urls.empty()) {
    section.refuse(R"(add the table [store.clickhouse], with urls = ["http://HOST:8123"])");
  }
}

void read_key_pair(Section& section, std::filesystem::path& certificate, std::filesystem::path& key) {
  section.read("tls_certificate", certificate);
  section.read("tls_key", key);
  if (certificate.empty() != key.empty()) section.refuse("give both tls_certificate and tls_key, or neither");
}

void read_http(Section& section, HttpSettings& http) {
  section.read_text("listen", [&](const std::string& text) { http.listen = SocketAddress::parse(text); });
  section.read_text("allow", [&](const std::string& text) {
    if (text != kAnyone) fail(Fault::Invalid, R"(the only value is "anyone"; to let in only some, make tokens)");
    http.allow_anyone = true;
  });
  section.read_list("hosts", [&](const std::string& host) { http.hosts.push_back(host); });
  read_key_pair(section, http.tls_certificate, http.tls_key);
  section.read_duration("idle_timeout", 100 * kMillisecond, kDay, http.idle_timeout);
  http.max_connections = section.count("max_connections", 1, 10'000'000);
  http.threads = section.count("threads", 1, 256);
}

Token read_token(Section& section, const std::string& name) {
  Token token{.name = name};
  section.read_text("sha256", [&](const std::string& hex) { token.sha256 = parse_token_hash(hex); });
  section.read_list("scopes", [&](const std::string& scope) { token.scopes.push_back(parse_scope(scope)); });
  section.read_text("namespace", [&](const std::string& space) { token.space = space; });
  section.read_list("prefix", [&](const std::string& prefix) { token.prefixes.push_back(prefix); });
  section.read_list("tag", [&](const std::string& tag) { token.tags.push_back(parse_tag(tag)); });
  if ((section.has("prefix") && token.prefixes.empty()) || (section.has("tag") && token.tags.empty())) {
    section.refuse(
        "with an empty list of prefixes or tags, a token would reach every sensor; fill it in, or remove it");
  }
  if (token.prefixes == std::vector<std::string>{""}) token.prefixes.clear();
  if (!section.has("sha256") || token.scopes.empty()) {
    section.refuse("a token needs sha256 and scopes; `weft token` writes the whole table");
  }
  return token;
}

void read_tokens(Section& all, std::vector<Token>& tokens) {
  std::set<TokenHash> hashes;
  for (const std::string& name : all.keys()) {
    all.table(name, [&](Section& section) {
      tokens.push_back(read_token(section, name));
      if (!hashes.insert(tokens.back().sha256).second) section.refuse("another token has the same sha256; remove one");
    });
  }
}

Mapping read_mapping(Section& section) {
  Mapping mapping{.origin = section.origin()};
  for (const std::string& key : section.keys()) {
    section.read_list(key, [&](const std::string& value) { mapping.parameters.add(key, value); });
  }
  return mapping;
}

/// What a listener or a subscription says of its readings: its own `namespace`, `table` and `mapping`.
Mapping read_destination(Section& section) {
  Mapping own{.origin = section.origin()};
  for (const char* key : {"namespace", "table", "mapping"}) {
    section.read_text(key, [&](const std::string& value) { own.parameters.add(key, value); });
  }
  return own;
}

void read_udp(Section& section, Settings& settings) {
  UdpSettings udp;
  bool off = false;
  section.read_text("listen", [&](const std::string& text) {
    off = text == kOff;
    if (!off) udp.listen = SocketAddress::parse(text);
  });
  section.read_list("allow", [&](const std::string& text) {
    udp.allow.push_back(text == kAnyone ? Network{} : Network::parse(text));
  });
  section.read_size("receive_buffer", 4 * kKiB, 512 * kMiB, udp.receive_buffer_bytes);
  udp.mapping = read_destination(section);
  if (!off) settings.udp.push_back(std::move(udp));
}

MqttSettings read_mqtt(Section& section) {
  MqttSettings mqtt = read_broker(section);
  section.tables("subscriptions", [&](Section& table) {
    MqttSubscription& subscription = mqtt.subscriptions.emplace_back();
    table.read("topic", subscription.topic);
    subscription.qos = static_cast<int>(table.count("qos", 0, 1).value_or(1));
    subscription.mapping = read_destination(table);
    if (subscription.topic.empty()) table.refuse(R"(add a topic, such as topic = "tele/{sensor}/SENSOR")");
  });
  if (mqtt.subscriptions.empty()) section.refuse("add at least one [[mqtt.subscriptions]] table, with a topic");
  if (mqtt.client_id.empty()) section.refuse("client_id names the session on the broker, so it cannot be empty");
  return mqtt;
}

void read_top(Section& top, Settings& settings) {
  top.read("data", settings.data);
  top.read_size("memory", kLeastMemoryBytes, kLargestSizeBytes, settings.memory_bytes);
  top.read_duration("commit_interval", 0, kMinute, settings.commit_interval);
  top.read_size("disk_reserve", 0, kLargestSizeBytes, settings.disk_reserve_bytes);
  top.read_choice("log_level", kLogLevels, settings.log_level);
  top.table("limits", [&](Section& section) { read_limits(section, settings.limits); });
  top.table("store", [&](Section& section) { read_store(section, settings.store); });
  top.table("http", [&](Section& section) { read_http(section, settings.http); });
  top.table("tokens", [&](Section& section) { read_tokens(section, settings.tokens); });
  top.table("mappings", [&](Section& all) {
    for (const std::string& name : all.keys()) {
      all.table(name, [&](Section& section) { settings.mappings[name] = read_mapping(section); });
    }
  });
  if (!top.has("udp")) settings.udp.emplace_back();
  top.tables("udp", [&](Section& section) { read_udp(section, settings); });
  top.tables("mqtt", [&](Section& section) { settings.mqtt.push_back(read_mqtt(section)); });
  read_alerts(top, settings);
  top.tables("forward", [&](Section& section) {
    read_forward(section, settings.limits.name_bytes, settings.forward);
    if (settings.store.clickhouse)
      section.refuse("forwarding needs the embedded store; ClickHouse can only receive it");
  });
}

void apply_flag(std::string_view name, const std::optional<std::string>& text, const Section::TextVisitor& apply) {
  try {
    if (text) apply(*text);
  } catch (const Error& error) {
    fail(Fault::Invalid, "{}: {}", name, error.what());
  }
}

void apply_flags(const Flags& flags, Settings& settings) {
  if (flags.data) settings.data = *flags.data;
  apply_flag("--memory", flags.memory, [&](const std::string& text) {
    settings.memory_bytes = parse_size(text, kLeastMemoryBytes, kLargestSizeBytes);
  });
  apply_flag("--http", flags.http, [&](const std::string& text) { settings.http.listen = SocketAddress::parse(text); });
  apply_flag("--udp", flags.udp, [&](const std::string& text) {
    if (text == kOff) return settings.udp.clear();
    if (settings.udp.empty()) settings.udp.emplace_back();
    settings.udp.front().listen = SocketAddress::parse(text);
  });
  if (!flags.is_read_only) return;
  if (settings.store.clickhouse) fail(Fault::Invalid, "--read-only needs the embedded store, not ClickHouse");
  settings.is_read_only = true;
  settings.udp.clear();
  settings.mqtt.clear();
  settings.forward.clear();
  settings.alerts.clear();
}

}  // namespace

MqttSettings read_broker(Section& section) {
  MqttSettings mqtt;
  section.read("host", mqtt.host);
  section.read("client_id", mqtt.client_id);
  section.read("username", mqtt.username);
  section.read_secret("password", "password_file", mqtt.password);
  section.read("tls_ca", mqtt.tls_ca);
  read_key_pair(section, mqtt.tls_certificate, mqtt.tls_key);
  mqtt.tls = !mqtt.tls_ca.empty() || !mqtt.tls_key.empty();
  section.read("tls", mqtt.tls);
  mqtt.port = section.count("port", 1, UINT16_MAX).value_or(mqtt.tls ? 8883 : 1883);
  section.read_duration("keep_alive", 5 * kSecond, 12 * kHour, mqtt.keep_alive);
  return mqtt;
}

Settings parse_settings(std::string_view toml, const Flags& flags) {
  Settings settings;
  Section::parse(toml, flags.config.value_or(""), [&](Section& top) { read_top(top, settings); });
  apply_flags(flags, settings);
  if (settings.memory_bytes == 0) {
    settings.memory_bytes = std::max(kLeastMemoryBytes, machine_memory_bytes() / 4 / kMiB * kMiB);
  }
  settings.limits.body_bytes = std::min(settings.limits.body_bytes, settings.memory_bytes / 8);
  return settings;
}

Settings load_settings(const Flags& flags) {
  std::ostringstream text;
  if (flags.config) {
    const std::ifstream file(*flags.config);
    if (!file || std::filesystem::is_directory(*flags.config)) {
      fail(Fault::Invalid, "cannot read the settings {}: {}", *flags.config,
           std::generic_category().message(file ? EISDIR : errno));
    }
    text << file.rdbuf();
  }
  return parse_settings(text.view(), flags);
}

}  // namespace weft
