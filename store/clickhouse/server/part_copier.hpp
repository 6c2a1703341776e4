#pragma once

#include "store/clickhouse/server/monitor.hpp"

namespace weft::clickhouse {

/// A fetch from a server that has frozen or lost power hangs, in 18.16 for half an hour, and no other replica is asked
/// for that part meanwhile. So the survivors may each lack a write that another has, and none can answer a read. This
/// inserts the rows of such parts into one of them, which is safe since every table takes a row twice. Thread-safe.
class PartCopier {
 public:
  PartCopier(std::string database, Parameters insert_settings)
      : database_(std::move(database)), insert_settings_(std::move(insert_settings)) {}

  /// Gives the replica that lacks least what the others hold. It does nothing if it has just tried, or is doing so.
  void complete_one(std::span<const Report> reports);
  /// What a running replica holds, with the parts whose rows were copied to it.
  [[nodiscard]] Holdings held_by(const Report& replica);
  /// Forgets the copies to replicas that have since fetched those parts, or are down and so may have lost them.
  void forget_outdated(std::span<const Report> reports);

 private:
  void copy(const Holdings& wanted, const Report& source, const Report& target) const;

  std::string database_;
  Parameters insert_settings_;
  std::mutex copying_mutex_;
  Instant next_try_;  ///< Under `copying_mutex_`.
  std::mutex mutex_;
  std::map<const Client*, Holdings> copied_;
};

}  // namespace weft::clickhouse
