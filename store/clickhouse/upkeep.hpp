#pragma once

#include "store/clickhouse/write/eraser.hpp"

namespace weft::clickhouse {

/// Works in the background: watches for servers that restart, and so may have lost what they had not written out; trims
/// the log; and gives space back once a day.
class Upkeep {
 public:
  Upkeep(Database& database, Outbox& outbox, Courier& courier, Eraser& eraser);

  /// Has what restarted servers may have lost sent again. Thread-safe.
  void check_servers(const std::stop_token& stop);

 private:
  void run(const std::stop_token& stop);

  Database& database_;
  Outbox& outbox_;
  Courier& courier_;
  Eraser& eraser_;
  std::jthread thread_;
};

}  // namespace weft::clickhouse
