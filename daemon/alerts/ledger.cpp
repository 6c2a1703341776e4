#include "daemon/alerts/ledger.hpp"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "store/upkeep/scheduler.hpp"

namespace weft::alerting {
namespace {

using std::chrono::steady_clock;

constexpr size_t kFrameBytes = 512 * kKiB;
constexpr std::chrono::seconds kDiskRetry{5};
constexpr std::chrono::minutes kFullNotice{10};
constexpr size_t kMostRuleProblems = 5;

size_t bytes_of(std::string_view sensor, const SensorState& state) {
  constexpr size_t kNodeBytes = 96;
  return kNodeBytes + sizeof state + sensor.size() + state.latest.heap_bytes();
}

}  // namespace

// Ids start from the time, so that they never repeat although none is saved once its notice has gone.
Ledger::Ledger(const std::filesystem::path& folder, MemoryPool& pool)
    : pool_(pool),
      share_bytes_(pool.capacity_bytes() / 4),
      memory_(pool),
      next_id_(system_time() / kMicrosecond),
      journal_(folder) {
  const std::optional<Error> failure = failure_of([this] {
    journal_.read([this](std::string_view frame) {
      for (ByteReader in(frame); !in.at_end();) replay(read_record(in));
    });
  });
  if (failure) spdlog::warn("part of alerts.state is lost, so notices may be missed or repeated: {}", failure->what());
}

void Ledger::replay(AlertRecord record) {
  if (const auto* progress = std::get_if<ProgressRecord>(&record)) {
    rules_[progress->alert].progress = progress->progress;
  } else if (const auto* state = std::get_if<StateRecord>(&record)) {
    apply(*state);
  } else if (auto* owed = std::get_if<OwedRecord>(&record)) {
    next_id_ = std::max(next_id_, owed->notice.id + 1);
    std::shared_ptr<Outbox>& outbox = outboxes_[owed->receiver];
    if (!outbox) outbox = std::make_shared<Outbox>(pool_, share_bytes_);
    outbox->add({std::move(owed->notice)});
  } else if (const auto& delivered = std::get<DeliveredRecord>(record); outboxes_.contains(delivered.receiver)) {
    outboxes_.at(delivered.receiver)->remove(delivered.alert, delivered.ids);
  }
}

void Ledger::apply(const StateRecord& record) {
  const std::scoped_lock lock(mutex_);
  RuleState& rule = rules_[record.alert];
  SensorStates& sensors = rule.tables[record.table];
  if (const auto old = sensors.find(record.sensor); old != sensors.end()) {
    rule.pending -= old->second.phase == Phase::Pending ? 1 : 0;
    rule.firing -= old->second.phase == Phase::Firing ? 1 : 0;
    memory_.force_resize(memory_.bytes() - bytes_of(record.sensor, old->second));
    if (!record.state) sensors.erase(old);
  }
  if (record.state) {
    rule.pending += record.state->phase == Phase::Pending ? 1 : 0;
    rule.firing += record.state->phase == Phase::Firing ? 1 : 0;
    SensorState& state = sensors[record.sensor] = *record.state;
    memory_.force_resize(memory_.bytes() + bytes_of(record.sensor, state));
  }
  if (sensors.empty()) rule.tables.erase(record.table);
}

void Ledger::adopt(std::span<const Rule> rules, std::span<const Receiver> receivers, Time started) {
  const std::scoped_lock lock(journal_mutex_, mutex_);
  const Time now = system_time();
  auto old_rules = std::exchange(rules_, {});
  size_t bytes = 0;
  for (const Rule& rule : rules) {
    RuleState& state = rules_[rule.name()];
    const auto old = old_rules.find(rule.name());
    if (old != old_rules.end() && old->second.progress.is_on_silence == rule.is_on_silence()) {
      state = std::move(old->second);
    } else {
      state.progress = {rule.is_on_silence(), now, rule.is_on_silence() ? kMinTime : now - rule.max_age(), started};
    }
    for (const auto& [table, sensors] : state.tables) {
      for (const auto& [sensor, own] : sensors) bytes += bytes_of(sensor, own);
    }
  }
  memory_.force_resize(bytes);

  auto old_outboxes = std::exchange(outboxes_, {});
  for (const Receiver& receiver : receivers) {
    const std::string& name = receiver.settings().name;
    auto old = old_outboxes.extract(name);
    outboxes_[name] = old ? std::move(old.mapped()) : std::make_shared<Outbox>(pool_, share_bytes_);
    outboxes_[name]->configure(receiver.settings().group_wait, share_bytes_ / receivers.size());
  }
  for (const auto& [name, outbox] : old_outboxes) {
    if (const size_t count = outbox->status().waiting) {
      spdlog::warn("[notify.{}] is no longer in the settings, so its {} notices are dropped", name, count);
    }
  }
  must_rewrite_ = true;
}

void Ledger::set_problem(const Rule& rule, const std::string& problem) {
  std::string& own = rules_.find(rule.name())->second.problem;
  if (own == problem) return;
  const std::scoped_lock lock(mutex_);
  own = problem;
}

void Ledger::change(const Rule& rule, const TableName& table, std::string_view sensor, const SensorState& state) {
  const SensorState* const old = state_of(rule).find(table, sensor);
  if (old == nullptr && memory_.bytes() > share_bytes_) {
    const std::scoped_lock lock(mutex_);
    full_until_ = steady_clock::now() + kFullNotice;
    return;
  }
  if (const bool is_firing = state.phase == Phase::Firing;
      is_firing != (old != nullptr && old->phase == Phase::Firing)) {
    const Notice notice{next_id_++, rule.name(), is_firing, table, std::string(sensor), rule.column(), state.latest};
    for (const std::string& receiver : rule.settings.notify) {
      write_record(unsaved_, OwedRecord{receiver, notice});
      unreleased_[receiver].push_back(notice);
    }
  }
  const StateRecord record{rule.name(), table, std::string(sensor), state};
  write_record(unsaved_, record);
  apply(record);
  if (unsaved_.size() > kFrameBytes) commit();
}

void Ledger::refresh(const Rule& rule, const TableName& table, std::string_view sensor, const KeptCell& latest) {
  SensorState state = *state_of(rule).find(table, sensor);
  state.latest = latest;
  apply({rule.name(), table, std::string(sensor), state});
}

void Ledger::forget(const Rule& rule, const TableName& table, std::string_view sensor) {
  const StateRecord record{rule.name(), table, std::string(sensor)};
  write_record(unsaved_, record);
  apply(record);
}

// The journal keeps them until it is rewritten, and so for as long as it has an older horizon.
void Ledger::expire(const Rule& rule) {
  const RuleState& state = state_of(rule);
  std::vector<StateRecord> expired;
  for (const auto& [table, sensors] : state.tables) {
    for (const auto& [sensor, own] : sensors) {
      if (own.phase == Phase::Clear && own.since < state.progress.horizon)
        expired.push_back({rule.name(), table, sensor});
    }
  }
  for (const StateRecord& record : expired) apply(record);
}

void Ledger::save_progress() {
  for (const auto& [alert, rule] : rules_) write_record(unsaved_, ProgressRecord{alert, rule.progress});
}

void Ledger::commit() {
  std::unique_lock lock(journal_mutex_);
  if ((must_rewrite_ || journal_.needs_rewrite()) && steady_clock::now() >= next_attempt_) {
    must_rewrite_ = false;
    save([this] {
      if (rules_.empty() && outboxes_.empty()) {
        journal_.remove();
      } else {
        journal_.rewrite([this](const Journal::FrameVisitor& emit) { write_all(emit); });
      }
      const std::scoped_lock inner(mutex_);
      disk_problem_.clear();
    });
  } else if (unsaved_.size() != 0) {
    save([this] { journal_.append(unsaved_.view()); });
  }
  unsaved_ = {};
  for (auto& [receiver, notices] : std::exchange(unreleased_, {})) {
    if (outboxes_.at(receiver)->add(std::move(notices))) continue;
    spdlog::warn("[notify.{}] is owed more notices than memory holds, so some are dropped", receiver);
    must_rewrite_ = true;
  }
}

void Ledger::write_all(const Journal::FrameVisitor& emit) const {
  ByteWriter frame;
  const auto add = [&](const AlertRecord& record) {
    if (frame.size() > kFrameBytes) emit(std::exchange(frame, {}).view());
    write_record(frame, record);
  };
  for (const auto& [alert, rule] : rules_) {
    add(ProgressRecord{alert, rule.progress});
    for (const auto& [table, sensors] : rule.tables) {
      for (const auto& [sensor, state] : sensors) add(StateRecord{alert, table, sensor, state});
    }
  }
  for (const auto& [receiver, outbox] : outboxes_) {
    for (Notice& notice : outbox->notices()) add(OwedRecord{receiver, std::move(notice)});
  }
  for (const auto& [receiver, notices] : unreleased_) {
    for (const Notice& notice : notices) add(OwedRecord{receiver, notice});
  }
  if (frame.size() != 0) emit(frame.view());
}

void Ledger::save(const std::function<void()>& write) {
  const std::optional<Error> failure = failure_of(write);
  if (!failure) return;
  next_attempt_ = steady_clock::now() + kDiskRetry;
  const std::scoped_lock lock(mutex_);
  const bool is_news = disk_problem_.empty();
  disk_problem_ = fmt::format("alerts cannot be saved, so a restart may lose or repeat notices: {}", failure->what());
  if (is_news) spdlog::warn("{}", disk_problem_);
}

std::shared_ptr<Outbox> Ledger::outbox(const std::string& receiver) const {
  const std::scoped_lock lock(mutex_);
  const auto found = outboxes_.find(receiver);
  return found == outboxes_.end() ? nullptr : found->second;
}

std::map<std::string, Outbox::Status> Ledger::receivers() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Outbox::Status> all;
  for (const auto& [name, outbox] : outboxes_) all[name] = outbox->status();
  return all;
}

void Ledger::record_delivery(const std::string& receiver, const Message& message) {
  ByteWriter frame;
  write_record(frame, DeliveredRecord{receiver, message.listed.front().alert, message.ids});
  const std::scoped_lock lock(journal_mutex_);
  save([&] { journal_.append(frame.view()); });
  outbox(receiver)->succeed(message);
}

void Ledger::inspect(const std::string& alert, const std::function<void(const RuleState&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = rules_.find(alert); found != rules_.end()) visit(found->second);
}

Ledger::Totals Ledger::totals() const {
  const std::scoped_lock lock(mutex_);
  Totals totals;
  for (const auto& [alert, rule] : rules_) {
    totals.pending += rule.pending;
    totals.firing += rule.firing;
    if (rule.problem.empty() || totals.problems.size() == kMostRuleProblems) continue;
    totals.problems.push_back(fmt::format("the alert {} cannot be checked: {}", in_quotes(alert), rule.problem));
  }
  if (!disk_problem_.empty()) totals.problems.push_back(disk_problem_);
  if (steady_clock::now() < full_until_) {
    totals.problems.emplace_back("so many sensors are pending or firing that further ones are missed; raise `memory`");
  }
  return totals;
}

}  // namespace weft::alerting
