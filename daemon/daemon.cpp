#include "daemon/daemon.hpp"

#include <csignal>

#include <spdlog/spdlog.h>
#include <systemd/sd-daemon.h>

#include "config/memory_size.hpp"
#include "daemon/alerts/alerts.hpp"
#include "daemon/forward/forwarding.hpp"
#include "daemon/http/server.hpp"
#include "daemon/inputs/mqtt_input.hpp"
#include "daemon/inputs/udp_input.hpp"
#include "daemon/open_store.hpp"
#include "daemon/system/process.hpp"

namespace weft {
namespace {

/// Also checks what the settings hold as text for others to read.
Settings load_checked_settings(const Flags& flags) {
  Settings settings = load_settings(flags);
  for (const auto& [name, mapping] : settings.mappings) write_options(mapping, settings);
  for (const UdpSettings& udp : settings.udp) write_options(udp.mapping, settings);
  for (const MqttSettings& mqtt : settings.mqtt) check_mqtt(mqtt, settings);
  static_cast<void>(alerting::AlertSetup(settings));
  return settings;
}

class Daemon {
 public:
  explicit Daemon(const Flags& flags) : flags_(flags), settings_(load_checked_settings(flags)) {
    set_log_level(settings_.log_level);
    prepare_process(settings_.memory_bytes);
    raise_descriptor_limit();
    TlsContext tls = load_tls_context(settings_.http);
    // Bound before recovery: a port that is taken is reported at once, and early clients wait instead of failing.
    Listeners listeners = open_listeners(settings_);
    spdlog::info("weftd {} keeps its data in {}, with a memory budget of {}", WEFT_VERSION,
                 std::filesystem::absolute(settings_.data).string(), format_size(settings_.memory_bytes));
    backend_ = open_store(settings_, budget_);
    services_.forwarding = &forwarding_.emplace(*backend_, settings_, budget_);
    store_ = forwarding_->store_for({});
    services_.alerts = &alerts_.emplace(*store_, services_);
    if (!settings_.is_read_only) alerts_->start(settings_);

    for (const Listener& http : listeners.http) {
      spdlog::info("listening for {} on {}", tls ? "HTTPS" : "HTTP", http.address.text());
      if (!tls && !http.address.ip.is_loopback() && !settings_.tokens.empty()) {
        spdlog::warn("tokens will cross the network in the clear; set tls_certificate and tls_key under [http]");
      }
    }
    for (UdpListener& udp : listeners.udp) {
      spdlog::info("listening for UDP on {}", udp.address.text());
      inputs_.push_back(start_udp_input(std::move(udp), *store_, services_));
    }
    std::ranges::move(start_mqtt_inputs(*store_, services_), std::back_inserter(inputs_));
    server_.emplace(std::move(listeners.http), ServerContext{*store_, services_, gate_}, std::move(tls));
  }

  void serve() {
    uint64_t watchdog_us = 0;
    const bool watched = sd_watchdog_enabled(0, &watchdog_us) > 0;
    const std::chrono::microseconds longest = std::chrono::seconds(10);
    const auto period = watched ? std::min(longest, std::chrono::microseconds(watchdog_us / 4)) : longest;
    spdlog::info("weftd is ready");
    sd_notify(0, "READY=1");
    for (std::optional<int> signal; signal != SIGTERM && signal != SIGINT; signal = wait_for_signal(period)) {
      if (signal == SIGHUP) reload();
      if (watched && server_->responsive()) sd_notify(0, "WATCHDOG=1");
      release_free_memory();
    }
  }

  void stop() {
    spdlog::info("stopping: finishing the requests under way");
    sd_notify(0, "STOPPING=1");
    for (std::jthread& input : inputs_) input.request_stop();
    server_->stop();
    inputs_.clear();
    alerts_.reset();
    store_.reset();
    forwarding_.reset();
    backend_.reset();
    spdlog::info("stopped");
  }

 private:
  void reload() {
    sd_notify(0, "RELOADING=1");
    try {
      if (!flags_.config) fail(Fault::Invalid, "weftd was started with no settings file; restart it with --config");
      const Settings fresh = load_checked_settings(flags_);
      if (fresh.http.tls_key.empty() != settings_.http.tls_key.empty()) {
        fail(Fault::Invalid, "turning TLS on or off takes a restart");
      }
      server_->use_certificate(load_tls_context(fresh.http));
      gate_.reload(fresh);
      if (!settings_.is_read_only) alerts_->start(fresh);
      spdlog::info("reloaded {} tokens{}, and {} alerts; other settings take a restart", fresh.tokens.size(),
                   fresh.http.tls_key.empty() ? "" : " and the certificate", fresh.alerts.size());
      set_log_level(fresh.log_level);
    } catch (const std::exception& error) {
      spdlog::error("not reloaded, so the settings stay as they were: {}", error.what());
    }
    sd_notify(0, "READY=1");
  }

  const Flags& flags_;
  const Settings settings_;
  MemoryBudget budget_{settings_.memory_bytes};
  Services services_{settings_, budget_};
  Gate gate_{settings_};
  std::unique_ptr<Store> backend_;
  std::optional<forward::Forwarding> forwarding_;
  std::shared_ptr<Store> store_;  ///< The back end, with what is to be forwarded noted.
  std::optional<alerting::Alerts> alerts_;
  std::vector<std::jthread> inputs_;
  std::optional<HttpServer> server_;
};

}  // namespace

void check_settings(const Flags& flags) {
  const Settings settings = load_checked_settings(flags);
  load_tls_context(settings.http);
  refuse_exposed(settings.http.listen, settings);
  for (const UdpSettings& udp : settings.udp) refuse_exposed(udp.listen, udp);
}

void run_daemon(const Flags& flags) {
  hold_signals();
  Daemon daemon(flags);
  daemon.serve();
  daemon.stop();
}

}  // namespace weft
