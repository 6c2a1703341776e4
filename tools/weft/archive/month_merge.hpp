#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/model/table_settings.hpp"
#include "tools/weft/archive/month_reader.hpp"

namespace weft::archive {

/// For each family, the time of the newest cell that a month's file has and the store has not.
using KeptTimes = std::map<std::string, Time, std::less<>>;

/// What is known of why an archived cell may be gone from the store. It leaves the archive only if it must have been
/// deleted.
struct Losses {
  uint64_t deleted = 0;  ///< Cells of the table, since the last run.
  KeptTimes kept;        ///< By earlier runs.
  Time now = 0;
  std::vector<TableSettings> settings;  ///< As they are, and as they were at the last run.
};

/// A month as it is to be archived: what the store has, and what only the archive has and should keep.
class MonthMerge final : public Rows {
 public:
  /// Either file may be null.
  MonthMerge(ScratchFile* stored, ScratchFile* archived, const Losses& losses);
  bool next() override;

  /// These are known at the end.
  [[nodiscard]] bool differs_from_archived() const { return differs_; }
  [[nodiscard]] uint64_t dropped_cells() const { return dropped_cells_; }
  [[nodiscard]] KeptTimes kept() const;

 private:
  struct ColumnState {
    std::optional<size_t> archived;  ///< Its place in that file.
    Time stays_until = kMinTime;     ///< What is no later stays, once it is gone from the store.
    bool has_version_limit = false;
    bool has_older_in_store = false;  ///< Of the sensor at hand, so that its later cells were not pushed out.
    std::optional<Time> newest_kept;
  };

  static ColumnState state_of(std::string_view column, const Losses& losses);
  /// Whether the row has any cell.
  bool merge_row();

  MonthReader stored_;
  MonthReader archived_;
  std::vector<ColumnState> states_;
  bool has_stored_ = false;
  bool has_archived_ = false;
  bool uses_stored_ = true;  ///< In the row at hand.
  bool uses_archived_ = true;
  bool differs_ = false;
  uint64_t dropped_cells_ = 0;
  std::string archived_sensor_;
};

}  // namespace weft::archive
