#include "daemon/forward/sender.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <pthread.h>

#include "daemon/forward/backlog_scan.hpp"
#include "daemon/forward/labels_message.hpp"
#include "daemon/forward/readings_message.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::forward {
namespace {

using std::chrono::milliseconds;

/// Gathers live readings into a few requests a second.
constexpr auto kRoundInterval = milliseconds(200);
/// How long a backlog may keep live readings waiting, and a snapshot is held.
constexpr auto kTurnLength = milliseconds(400);
constexpr auto kFirstRetry = milliseconds(100);
constexpr auto kLongestRetry = milliseconds(5000);
constexpr size_t kMostMessageBytes = 8 * kMiB;
constexpr size_t kMostLabelsMessageBytes = 64 * kKiB;
/// More than a crash should make it send again.
constexpr size_t kMuchProgressBytes = 16 * kMiB;

/// Ends a turn, after a message that was not delivered.
struct Undelivered {
  std::optional<Error> failure;  ///< Of the connection as a whole. Without one, the next turn may start at once.
};

}  // namespace

Sender::Sender(Store& store, Journal& journal, ForwardQueue& queue, MemoryBudget& budget)
    : store_(store),
      journal_(journal),
      queue_(queue),
      destination_(queue.settings, journal.daemon()),
      status_(queue.settings),
      usual_message_bytes_(std::min(kMostMessageBytes, budget.total_bytes / 64)),
      message_bytes_(usual_message_bytes_),
      memory_(budget.queries),
      thread_([this](const std::stop_token& stop) {
        stop_ = stop;
        run();
      }) {}

Duration Sender::lag() const {
  const std::lock_guard guard(queue_.mutex);
  const Time now = system_time();
  return now - std::min(now, queue_.since());
}

void Sender::run() {
  pthread_setname_np(pthread_self(), "weft-forward");
  for (milliseconds retry = kFirstRetry; !stop_.stop_requested();) {
    const Instant started = std::chrono::steady_clock::now();
    std::optional<Error> failure;
    try {
      send_round();
    } catch (const std::exception& error) {
      const auto* known = dynamic_cast<const Error*>(&error);
      failure = known != nullptr ? *known : Error(Fault::Unavailable, error.what());
    }
    memory_.force_resize(0);
    if (stop_.stop_requested()) return;
    if (!failure) {
      status_.note_success();
      retry = kFirstRetry;
      wait_for_work(started + kRoundInterval);
      continue;
    }
    status_.note_failure(*failure);
    destination_id_.reset();
    std::unique_lock lock(queue_.mutex);
    queue_.has_arrivals.wait_for(lock, stop_, retry, [] { return false; });
    retry = std::min(2 * retry, kLongestRetry);
  }
}

void Sender::wait_for_work(Instant earliest) {
  const auto is_ready = [this](const auto& table) { return !status_.is_resting(table.first.table); };
  if (std::ranges::any_of(queue_.older.tables, is_ready)) return;
  std::unique_lock lock(queue_.mutex);
  queue_.has_arrivals.wait_until(lock, stop_, earliest, [] { return false; });
  if (!queue_.older.tables.empty()) return;
  queue_.has_arrivals.wait(lock, stop_, [this] { return !queue_.arrived.tables.empty(); });
}

void Sender::send_round() {
  // Trying the connection first spares a scan for each retry of an outage.
  if (!destination_id_) destination_id_ = destination_.send(kForwardReadingsPath, {}, {}, {}, stop_).daemon;
  memory_.force_resize(message_bytes_);
  std::unique_lock lock(queue_.mutex);
  if (queue_.recent.tables.empty()) std::swap(queue_.recent, queue_.arrived);
  lock.unlock();
  const std::optional<Error> failure = failure_of([this] { take_turn(queue_.recent, {&Sender::send_readings}); });

  lock.lock();
  queue_.fit(queue_.recent, queue_.recent.size_bytes() + queue_.older.size_bytes());
  queue_.older.add(std::exchange(queue_.recent, {}));
  lock.unlock();
  if (failure) throw Error(*failure);
  // A sensor must be known there before its attributes come.
  take_turn(queue_.older, {&Sender::expand_sweep, &Sender::send_readings, &Sender::send_labels});
}

void Sender::take_turn(Backlog& backlog, std::initializer_list<TableStep> steps) {
  if (backlog.tables.empty()) return;
  std::optional<Error> failure;
  try {
    for (const TableStep step : steps) {
      Turn turn{backlog,
                {destination_, stop_, [this](Message& message, auto answer) { settle(message, std::move(answer)); }},
                std::chrono::steady_clock::now() + kTurnLength};
      for (auto& [source, table] : backlog.tables) {
        if (!status_.is_resting(source.table)) visit_table(turn, source, table, step);
        if (std::chrono::steady_clock::now() > turn.deadline) break;
      }
      turn.pipeline.finish();
    }
  } catch (const Undelivered& undelivered) {
    failure = undelivered.failure;
  }
  std::unique_lock lock(queue_.mutex);
  backlog.tidy();
  queue_.fit(backlog, 0);
  lock.unlock();
  const bool is_much = std::exchange(has_swept_, false) || delivered_bytes_ >= kMuchProgressBytes;
  if (is_much) delivered_bytes_ = 0;
  journal_.note_progress(is_much);
  if (failure) throw Error(*failure);
}

void Sender::visit_table(Turn& turn, const Source& source, TableBacklog& table, TableStep step) {
  const auto forget = [&] {
    const std::lock_guard guard(queue_.mutex);
    table = {};
  };
  if (std::ranges::count(source.via, destination_id_) > 0) return forget();
  std::shared_ptr<const TableView> view;
  try {
    view = store_.read(source.table);
    (this->*step)(turn, source, table, *view);
  } catch (const Error& error) {
    if (!view && error.fault() == Fault::NotFound) return forget();
    if (stop_.stop_requested()) throw Undelivered{error};
    status_.note_failure(source.table, error);
  }
}

/// Turns the next sensors of a sweep into exact entries, as far as there is room for those.
void Sender::expand_sweep(Turn& turn, const Source& /*source*/, TableBacklog& table, const TableView& view) {
  const auto has_room = [&](size_t share) { return turn.backlog.size_bytes() < queue_.most_part_bytes / share; };
  if (table.sweeps.empty() || (!has_room(4) && !table.sensors.empty())) return;
  const std::vector<SensorId> sensors = view.sensors({});
  const std::lock_guard guard(queue_.mutex);
  Sweep& sweep = table.sweeps.front();
  const auto name_of_sensor = [&](SensorId sensor) { return view.sensor_name(sensor); };
  auto next = std::ranges::lower_bound(sensors, std::string_view(sweep.next_sensor), {}, name_of_sensor);
  for (; next != sensors.end() && (has_room(2) || table.sensors.empty()); ++next) {
    if (!sweep.has(checksum(name_of_sensor(*next)))) continue;
    SensorBacklog& sensor = turn.backlog.sensor(table, name_of_sensor(*next), sweep.since);
    sensor.times.add(sweep.times);
    for (const Attribute& attribute : attributes_set_by_hand(view, *next)) sensor.attributes.insert(attribute.name);
  }
  if (next == sensors.end()) {
    table.sweeps.erase(table.sweeps.begin());
  } else {
    sweep.next_sensor = name_of_sensor(*next);
  }
  has_swept_ = true;
}

void Sender::send_readings(Turn& turn, const Source& source, TableBacklog& table, const TableView& view) {
  const std::string space = queue_.settings.destination_of(source.table.space).value_or("");
  const Instant started = std::chrono::steady_clock::now();
  BacklogScan scan(view, table, stop_);
  turn.deadline += 4 * (std::chrono::steady_clock::now() - started);  // Planning must not take most of each turn.
  while (std::optional<BacklogScan::Step> step = scan.next(message_bytes_)) {
    const Chunk& chunk = step->chunk;
    Message& message =
        turn.pipeline.make_room(kForwardReadingsPath, source, space, unpacked_bytes(chunk), message_bytes_);
    const size_t start = message.content.size();
    if (!chunk.empty()) write_readings(source.table.table, view, scan.selection(), chunk, message.content);
    message.unpacked_bytes += message.content.size() - start;  // For the names.
    message.entries += chunk.size();
    message.cross_off.emplace_back([done = std::move(step->done)] {
      for (const OwedTimes& each : done) each.sensor->times.remove(each.times);
    });
    if (std::chrono::steady_clock::now() > turn.deadline) return;
  }
}

void Sender::send_labels(Turn& turn, const Source& source, TableBacklog& table, const TableView& view) {
  const std::string space = queue_.settings.destination_of(source.table.space).value_or("");
  const auto message_for = [&](size_t bytes) -> Message& {
    return turn.pipeline.make_room(kForwardLabelsPath, source, space, bytes,
                                   std::min(message_bytes_, kMostLabelsMessageBytes));
  };
  const auto send = [&](const std::vector<Labels>& lists, std::function<void()> cross_off) {
    for (const Labels& labels : lists) {
      ByteWriter part;
      write_labels(labels, part);
      Message& message = message_for(part.size());
      message.content.raw(part.view());
      ++message.entries;
    }
    message_for(0).cross_off.push_back(std::move(cross_off));
  };
  for (auto& [id, sensor] : table.sensors) {
    if (sensor.attributes.empty() || !sensor.times.empty()) continue;
    send(attribute_labels(source.table.table, view, id, sensor.attributes),
         [names = &sensor.attributes] { names->clear(); });
    if (std::chrono::steady_clock::now() > turn.deadline) return;
  }
  if (table.units.since == kMaxTime) return;
  send(unit_labels(source.table.table, view.units(), table.units), [&table] { table.units = {}; });
}

void Sender::settle(Message& message, std::future<Destination::Receipt> answer) {
  Destination::Receipt receipt;
  try {
    receipt = answer.get();
  } catch (const Error& error) {
    if (error.fault() == Fault::Forbidden) {  // The token may reach other namespaces.
      for (const TableName& table : message.tables) status_.note_failure(table, error);
      throw Undelivered{};
    }
    if (error.fault() != Fault::TooLarge) throw Undelivered{error};
    message_bytes_ = message.entries > 1 ? std::min(message_bytes_, message.unpacked_bytes) / 2 : usual_message_bytes_;
    if (message.entries > 1) throw Undelivered{};
    receipt = {.rejected = 1,
               .first_refusal = fmt::format("in {}: {}", describe_table(message.source.table), error.what())};
  }
  if (message.path == kForwardReadingsPath) status_.readings += receipt.accepted;
  status_.sent_bytes += receipt.sent_bytes;
  if (receipt.rejected > 0) status_.note_refusals(receipt.rejected, receipt.first_refusal);
  delivered_bytes_ += message.unpacked_bytes;
  const std::lock_guard guard(queue_.mutex);
  for (const auto& cross_off : message.cross_off) cross_off();
}

}  // namespace weft::forward
