#pragma once

#include "store/clickhouse/server/monitor.hpp"

namespace weft::clickhouse {

/// After a failed fetch, as of a part that only a dead server has, a replica of 18.16 rests for 10 seconds or until the
/// next insert into that table. So whoever waits for a fetch inserts a row that no query reads, ever more seldom.
class Nudger {
 public:
  Nudger(const ClickHouseOptions& options, std::chrono::nanoseconds first_after)
      : options_(options), due_after_(first_after) {}

  /// If it is time, inserts through `replica` into the tables of `awaited`.
  void nudge(const Report& replica, const Holdings& awaited);

 private:
  const ClickHouseOptions& options_;
  Instant began_ = steady_clock::now();
  std::chrono::nanoseconds due_after_;
};

}  // namespace weft::clickhouse
