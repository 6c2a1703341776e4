#pragma once

#include <set>
#include <string>

#include "tools/weft/archive/destination.hpp"
#include "tools/weft/archive/ledger.hpp"
#include "tools/weft/http_client.hpp"

namespace weft::archive {

struct MonthReport {
  enum Outcome { Kept, Written, Removed };

  Outcome outcome = Kept;
  uint64_t cells = 0;  ///< These two are of what was written.
  uint64_t size_bytes = 0;
};

/// Brings one table's part of an archive up to date. Whatever interrupts it, each month is the old file or the new.
class TableArchiver {
 public:
  TableArchiver(HttpClient& client, Destination& destination, TableName table);

  /// Those that the store or the archive has.
  [[nodiscard]] std::set<std::string> months() const;
  MonthReport update(const std::string& month);
  /// To be called once every month is updated.
  void finish();

 private:
  [[nodiscard]] Parameters selection(const std::string& month) const;
  [[nodiscard]] Losses losses_of(const std::string& month, const Digests& now) const;
  MonthReport merge(const std::string& month, ScratchFile* stored, ScratchFile* archived, const Losses& losses);
  void save_ledger();

  HttpClient& client_;
  Destination& destination_;
  Ledger ledger_;
  Digests digests_;
  std::string saved_;  ///< The ledger, as the destination has it.
  uint64_t dropped_cells_ = 0;
};

}  // namespace weft::archive
