#include "daemon/inputs/mqtt_input.hpp"

#include <algorithm>

#include <poll.h>
#include <spdlog/spdlog.h>

#include "config/memory_size.hpp"
#include "daemon/inputs/message_copies.hpp"
#include "daemon/inputs/message_writer.hpp"
#include "daemon/inputs/missed_readings.hpp"
#include "daemon/inputs/mqtt_connection.hpp"
#include "daemon/inputs/topic_times.hpp"
#include "daemon/system/stop_event.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstRetry = 100ms;
constexpr std::chrono::milliseconds kLongestRetry = 5s;
constexpr int kReadsPerSync = 10'000;
constexpr uint32_t kGreatestSubscriptionId = 268'435'455;
constexpr size_t kKeptTextBytes = 64 * kKiB;

struct Topic {
  TopicPattern pattern;
  WriteOptions options;
  int qos;
  uint64_t destination;  ///< A hash of where its readings go. What went elsewhere has not been seen here.
};

std::vector<Topic> topics_of(const MqttSettings& mqtt, const Settings& settings) {
  std::vector<Topic> topics;
  for (const MqttSubscription& subscription : mqtt.subscriptions) {
    WriteOptions options = write_options(subscription.mapping, settings);
    const uint64_t destination = hash_text(options.table.table, hash_text(options.table.space));
    try {
      topics.push_back({TopicPattern(subscription.topic), std::move(options), subscription.qos, destination});
    } catch (const Error& error) {
      fail(Fault::Invalid, "{}: {}", subscription.mapping.origin, error.what());
    }
  }
  return topics;
}

class MqttInput {
 public:
  MqttInput(const MqttSettings& mqtt, Store& store, Services& services, std::shared_ptr<TopicTimes> topic_times)
      : settings_(mqtt),
        broker_(fmt::format("{}:{}", mqtt.host, mqtt.port)),
        topics_(topics_of(mqtt, services.settings)),
        store_(store),
        services_(services),
        // libmosquitto holds a packet twice. A message that is read is held once more, beside its readings.
        packet_bytes_(services.budget.requests.capacity_bytes() / 2 / services.settings.mqtt.size()),
        message_bytes_(std::min(services.settings.limits.body_bytes, packet_bytes_ / 2)),
        topic_times_(std::move(topic_times)),
        writer_(Input::Mqtt, store, services),
        connection_(new_connection(MqttVersion::V5)) {}  // So that bad settings stop the daemon from starting.

  void run(const std::stop_token& stop) {
    stop_ = stop;
    const StopEvent event(stop);
    while (!stop.stop_requested()) {
      const bool reached = converse(MqttVersion::V5, event);
      if (reached && !stop.stop_requested() && may_lack_version_5()) converse(MqttVersion::V311, event);
      if (stop.stop_requested()) break;
      const std::string& problem = connection_->problem();
      if (problem != last_problem_) spdlog::warn("MQTT {}: no connection, and trying again: {}", broker_, problem);
      last_problem_ = problem;
      std::ignore = event.wait(-1, 0, retry_);
      retry_ = std::min(retry_ * 2, kLongestRetry);
    }
  }

 private:
  std::shared_ptr<MqttConnection> new_connection(MqttVersion version) {
    MqttConnection::Handlers handlers{[this, version](bool resumed) { on_accepted(version, resumed); },
                                      [this](std::optional<int> qos) { on_subscribed(qos); },
                                      [this](const MqttMessage& message) { on_message(message); }};
    return std::make_shared<MqttConnection>(settings_, version, packet_bytes_, std::move(handlers));
  }

  /// Not every older broker says so: some just hang up.
  [[nodiscard]] bool may_lack_version_5() const {
    return connection_->is_version_refused() || (!connection_->answer() && !has_spoken_version_5_);
  }

  /// One connection, from its start to its end. Returns whether it reached the broker.
  bool converse(MqttVersion version, const StopEvent& event) {
    try {
      connection_ = new_connection(version);
    } catch (const Error& error) {
      spdlog::warn("{}", error.what());  // A certificate may be missing while it is renewed.
      return false;
    }
    if (!MqttConnection::open(connection_, stop_)) return false;
    bool is_open = true;
    while (is_open && !stop_.stop_requested()) {
      std::ignore = event.wait(connection_->socket(), POLLIN | (connection_->wants_to_write() ? POLLOUT : 0), 1s);
      is_open = read_waiting(event);
      is_open = settle() && is_open && connection_->write();
    }
    if (is_open) connection_->close();
    if (connection_->answer() == 0) --services_.activity.mqtt_connections;
    return true;
  }

  bool read_waiting(const StopEvent& event) {
    for (int reads = 0; reads < kReadsPerSync && !writer_.full(); ++reads) {
      const int events = event.wait(connection_->socket(), POLLIN, 0ms);
      if (events == 0) break;
      if (!connection_->read(events)) return false;
    }
    return true;
  }

  /// Returns whether every message so far may be acknowledged.
  bool settle() {
    if (!writer_.settle(stop_)) return false;
    if (connection_->answer() == 0) topic_times_->record(unsettled_times_);
    unsettled_times_.clear();
    return true;
  }

  void on_accepted(MqttVersion version, bool resumed_session) {
    ++services_.activity.mqtt_connections;
    retry_ = kFirstRetry;
    last_problem_.clear();
    answered_topics_ = 0;
    has_spoken_version_5_ = version == MqttVersion::V5;
    // With no record of them, a session that was there before has had its retained messages.
    has_had_replays_ = !std::exchange(has_connected_, true) && resumed_session && topic_times_->is_new();
    spdlog::info("MQTT {}: connected by version {}, for messages of up to {}", broker_,
                 version == MqttVersion::V5 ? "5" : "3.1.1", format_size(message_bytes_));
    for (const Topic& topic : topics_) {
      const std::string& filter = topic.pattern.filter();
      connection_->subscribe(filter, topic.qos, hash_text(filter) % kGreatestSubscriptionId + 1);
    }
  }

  void on_subscribed(std::optional<int> granted_qos) {
    if (answered_topics_ == topics_.size()) return;
    const std::string filter = in_quotes(topics_[answered_topics_++].pattern.filter());
    if (granted_qos) {
      spdlog::info("MQTT {}: subscribed to {} at QoS {}", broker_, filter, *granted_qos);
    } else {
      spdlog::error("MQTT {}: the broker refused the subscription to {}; check its access list", broker_, filter);
    }
  }

  void on_message(const MqttMessage& message) {
    if (!message.is_replay && copies_.is_copy(message)) return;
    ++services_.activity.mqtt_messages;
    if (message.payload.empty()) return;  // It only clears a retained message.
    if (message.payload.size() > message_bytes_) {
      return reject(message, fmt::format("the message is larger than {}; raise `memory`, or `body` under [limits]",
                                         format_size(message_bytes_)));
    }
    for (const Topic& topic : topics_) {
      if (auto names = topic.pattern.match(message.topic)) return add(message, topic, std::move(*names));
    }
    reject(message, "no subscription matches; the broker's session holds an old one, which a new client_id sheds");
  }

  void reject(const MqttMessage& message, std::string_view reason) {
    services_.activity.reject(Input::Mqtt, message.topic, 0, reason);
  }

  void add(const MqttMessage& message, const Topic& topic, TopicNames names) {
    for (const auto& [name, value] : names.attributes) {
      if (const auto problem = name_problem(value, services_.settings.limits.name_bytes))
        return reject(message, fmt::format("the topic's value for the attribute {} {}", in_quotes(name), *problem));
    }
    const size_t size = message.payload.size();
    Reservation memory(services_.budget.requests);
    memory.force_resize(3 * size);
    text_.resize(size + kTextPadding);
    std::ranges::copy(message.payload, text_.begin());

    const uint64_t key = hash_text(message.topic, topic.destination);
    Time& newest = unsettled_times_.try_emplace(key, kMinTime).first->second;
    bool is_checked = true;
    MessageWriter::Sieve sieve;
    if (message.is_replay) {
      const Time seen_until = has_had_replays_ ? kMaxTime : std::max(newest, topic_times_->newest(key));
      sieve = [&, seen_until](const Batch& replayed, Batch& missed) {
        try {
          copy_missed_readings(replayed, seen_until, store_, missed);
        } catch (const Error& error) {
          is_checked = false;
          reject(message, fmt::format("the retained message waits for the next connection: {}", error.what()));
        }
      };
    }
    const Time time = writer_.add(topic.options, text_.data(), size, std::string(message.topic),
                                  {std::move(names), message.is_replay}, sieve, stop_);
    if (is_checked) newest = std::max(newest, time);
    if (text_.capacity() > kKeptTextBytes) text_ = Buffer<char>();
  }

  const MqttSettings& settings_;
  std::string broker_;
  std::vector<Topic> topics_;
  Store& store_;
  Services& services_;
  size_t packet_bytes_;
  size_t message_bytes_;
  std::stop_token stop_;

  std::shared_ptr<TopicTimes> topic_times_;
  TopicTimes::Times unsettled_times_;  ///< Of the messages that are not on disk yet.
  MessageCopies copies_;
  MessageWriter writer_;
  Buffer<char> text_;

  std::shared_ptr<MqttConnection> connection_;  ///< The latest.
  bool has_connected_ = false;
  bool has_spoken_version_5_ = false;
  bool has_had_replays_ = false;
  size_t answered_topics_ = 0;
  std::string last_problem_;  ///< Logged once, however often it recurs.
  std::chrono::milliseconds retry_ = kFirstRetry;
};

}  // namespace

void check_mqtt(const MqttSettings& mqtt, const Settings& settings) { topics_of(mqtt, settings); }

std::vector<std::jthread> start_mqtt_inputs(Store& store, Services& services) {
  std::vector<std::jthread> threads;
  if (services.settings.mqtt.empty()) return threads;
  const auto topic_times = std::make_shared<TopicTimes>(services.settings.data, services.budget);
  for (const MqttSettings& mqtt : services.settings.mqtt) {
    auto input = std::make_unique<MqttInput>(mqtt, store, services, topic_times);
    threads.emplace_back([input = std::move(input)](const std::stop_token& stop) {
      pthread_setname_np(pthread_self(), "weft-mqtt");
      input->run(stop);
    });
  }
  return threads;
}

}  // namespace weft
