#pragma once

#include "store/clickhouse/catalog/mirror.hpp"

// The rows of the table `catalog`, whose key is (origin, seq):
//
//   origin          seq           changes
//   0               0             Nothing. See `release_quorum_parts` and `Nudger`.
//   1               a cut         The seal of the snapshot with that cut, which is inserted after its parts.
//   2               a version     A range delete that has been purged, for daemons that send an older log again.
//   half of a cut   1, 2, ...     The parts of that snapshot.
//   2^63 and up     1, 2, ...     The entries of one run of a daemon.

namespace weft::clickhouse {

/// Longer than any insert takes, than a server needs to write it out, and than the daemons' clocks may differ.
constexpr Duration kLongestRace = 10 * kMinute;

constexpr uint64_t kSealOrigin = 1;
constexpr uint64_t kPurgedOrigin = 2;
constexpr uint64_t kFirstEntryOrigin = uint64_t{1} << 63U;

/// For entries.
uint64_t new_origin();

/// Which of an origin's entries have been applied. Replicas may get them out of order.
struct Progress {
  uint64_t through = 0;
  std::set<uint64_t> beyond;

  [[nodiscard]] bool has(uint64_t number) const { return number <= through || beyond.contains(number); }
  [[nodiscard]] bool has_all(const Progress& other) const;
  void add(uint64_t number);
};
using Origins = std::map<uint64_t, Progress>;

/// Makes a snapshot count. Of those that have all their parts, the one with the highest cut holds.
struct Seal {
  Version cut = 0;
  Time made = kMinTime;
  uint64_t parts = 0;
  Origins folded;  ///< The entries that it stands for.

  [[nodiscard]] uint64_t origin_of_parts() const { return cut / 2; }
  static Seal read(std::string_view bytes);
  void add_to(InsertBatch& rows) const;
};

/// The seal of the snapshot that holds. Without a snapshot, one that stands for nothing.
Seal current_seal(Database& database, const std::stop_token& stop = {});

void add_purged(const RangeDelete& deleted, InsertBatch& rows);
/// Calls `visit` with the `tbl` and the erasure of each purged delete that is newer than `version`.
void for_each_purged(Database& database, Version version,
                     const std::function<void(std::string_view, const Erasure&)>& visit);

/// Brings the table's rows into one mirror, and knows which of them that has. Not thread-safe.
class CatalogReader {
 public:
  /// It leaves out the entries from `end` on.
  explicit CatalogReader(Database& database, Version end = UINT64_MAX) : database_(&database), end_(end) {}

  /// Fills an empty mirror.
  void load(Mirror& mirror, const std::stop_token& stop = {});
  /// Applies what is new, holding `mutex` while it does. If the mirror has to be loaded anew instead, returns the
  /// version at which that was found.
  [[nodiscard]] std::optional<Version> catch_up(Mirror& mirror, std::mutex& mutex, const std::stop_token& stop = {});
  [[nodiscard]] const Origins& applied() const { return applied_; }

 private:
  [[nodiscard]] Rows select_new_rows(const std::stop_token& stop) const;
  [[nodiscard]] bool has_all(const Origins& entries) const;

  Database* database_;
  Version end_;
  Origins applied_;
  std::set<uint64_t> met_;  ///< The origins that had rows. Those that are only in a snapshot lengthen no query.
  Version newest_cut_ = 0;  ///< Of any seal, even one whose parts a server has lost.
};

}  // namespace weft::clickhouse
