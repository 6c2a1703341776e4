#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "daemon/alerts/journal.hpp"
#include "daemon/alerts/outbox.hpp"
#include "daemon/alerts/records.hpp"
#include "daemon/alerts/rule.hpp"

namespace weft::alerting {

/// What alerts must remember: each sensor's state, and the notices that are owed. A change and its notice reach the
/// disk together, and before the notice is sent. If the disk fails, notices are sent all the same.
///
/// One thread changes states, and may read them without a lock. The rest is thread-safe.
class Ledger {
 public:
  struct Totals {
    size_t pending = 0;
    size_t firing = 0;
    std::vector<std::string> problems;
  };

  /// Reads what it can of the journal in `folder`.
  Ledger(const std::filesystem::path& folder, MemoryPool& pool);

  // For the thread that changes states.

  /// Keeps only what concerns these. A new rule has been listening since `started`.
  void adopt(std::span<const Rule> rules, std::span<const Receiver> receivers, Time started);
  [[nodiscard]] const RuleState& state_of(const Rule& rule) const { return rules_.find(rule.name())->second; }
  [[nodiscard]] Progress& progress_of(const Rule& rule) { return rules_.find(rule.name())->second.progress; }
  void set_problem(const Rule& rule, const std::string& problem);
  /// If that begins or ends its firing, the rule's receivers are owed a notice.
  void change(const Rule& rule, const TableName& table, std::string_view sensor, const SensorState& state);
  /// For a newer value in the same phase, which is not worth a write.
  void refresh(const Rule& rule, const TableName& table, std::string_view sensor, const KeptCell& latest);
  /// With no notice.
  void forget(const Rule& rule, const TableName& table, std::string_view sensor);
  /// Forgets the sensors that have been clear since before the rule's horizon.
  void expire(const Rule& rule);
  /// Has the next commit save each rule's progress.
  void save_progress();
  /// Saves the changes so far, and then lets their notices go.
  void commit();

  // For any thread.

  [[nodiscard]] std::shared_ptr<Outbox> outbox(const std::string& receiver) const;
  [[nodiscard]] std::map<std::string, Outbox::Status> receivers() const;
  void record_delivery(const std::string& receiver, const Message& message);
  /// Calls `visit` under a lock, unless there is no such rule. It must leave `progress` alone.
  void inspect(const std::string& alert, const std::function<void(const RuleState&)>& visit) const;
  [[nodiscard]] Totals totals() const;

 private:
  void replay(AlertRecord record);
  void apply(const StateRecord& record);
  void write_all(const Journal::FrameVisitor& emit) const;
  void save(const std::function<void()>& write);

  MemoryPool& pool_;
  size_t share_bytes_;  ///< For the states, and as much for the notices.

  mutable std::mutex mutex_;
  std::map<std::string, RuleState, std::less<>> rules_;
  std::map<std::string, std::shared_ptr<Outbox>> outboxes_;
  Reservation memory_;
  std::string disk_problem_;
  std::chrono::steady_clock::time_point full_until_;

  uint64_t next_id_;
  ByteWriter unsaved_;
  std::map<std::string, std::vector<Notice>> unreleased_;  ///< By receiver.
  bool must_rewrite_ = true;

  std::mutex journal_mutex_;  ///< Taken before `mutex_`.
  Journal journal_;
  std::chrono::steady_clock::time_point next_attempt_;
};

}  // namespace weft::alerting
