#pragma once

#include "store/catalog/catalog.hpp"
#include "store/catalog/joined_layouts.hpp"
#include "store/catalog/logged_rows.hpp"
#include "store/model/limits.hpp"

namespace weft {

/// Holds each row of a batch to its table's settings, gives new names their ids, and writes the row for the log,
/// as one with any adjacent rows of its sensor and time.
/// For the catalog's writer. It is reused, so that a small batch allocates nothing.
class Admission {
 public:
  struct Moment {
    Time now;            ///< By the system clock.
    Time retention_now;  ///< By the retention clock.
  };

  /// What a batch has told the catalog beside its names.
  struct Notes {
    struct Label {
      TableId table;
      SensorId sensor;
      AttributeChange change;
    };

    std::map<TableId, Units> units;
    std::vector<Label> labels;
  };

  Admission(Catalog& catalog, const Limits& limits) : catalog_(catalog), limits_(limits) {}

  std::vector<RefusedRow> admit(const Batch& batch, Moment moment, ByteWriter& out);
  /// Those of the last batch.
  [[nodiscard]] const Notes& notes() const { return notes_; }

 private:
  using Reason = std::shared_ptr<const std::string>;

  struct Table {
    std::shared_ptr<TableCatalog> catalog;  ///< Null until a row needs it.
    std::shared_ptr<const TableSettings> settings;
    Reason too_new;
    Reason no_room;
  };
  struct Layout {
    bool is_checked = false;
    bool is_resolved = false;
    uint32_t table = 0;
    TimeRange times;  ///< Those that are let in.
    std::optional<Duration> shortest_retention;
    Reason refusal;  ///< Of every row.
    Reason too_old;
    ColumnSet columns;
  };

  void find_known_names(const Batch& batch);
  void check(const Batch& batch, uint32_t slot, uint32_t table, Moment moment);
  [[nodiscard]] Reason refuse_time(const Batch& batch, Layout& layout, Time time, Moment moment);
  void resolve(const Batch& batch, uint32_t slot);
  /// Null if the catalog has room for more names.
  [[nodiscard]] Reason lack_of_room(Table& table);
  /// Gives the row's sensor its id, and its layout's columns.
  [[nodiscard]] Reason add_names(const Batch& batch, const Batch::Row& row);
  /// Null if the row is let in. Its layout and sensor then have their ids.
  [[nodiscard]] Reason prepare(const Batch& batch, const Batch::Row& row, Moment moment);
  [[nodiscard]] std::vector<RefusedRow> check_rows(const Batch& batch, Moment moment);
  void take_units(const Batch& batch);
  void take_attributes(const Batch& batch);
  /// Writes rows that are all let in.
  void write_rows(const Batch& batch, std::span<const Batch::Row> rows, JoinedLayouts& joined, RowsWriter& writer);
  /// Writes one layout, with the fields of each of `slots` in turn.
  void write_layout(const Batch& batch, std::span<const uint32_t> slots, RowsWriter& writer);

  Catalog& catalog_;
  Limits limits_;
  std::vector<Table> tables_;  ///< All by slot.
  std::vector<Layout> layouts_;
  std::vector<SensorId> sensors_;
  std::vector<uint32_t> admitted_layouts_;  ///< That of each sensor's last row that was let in.
  std::vector<ColumnId> columns_;
  std::vector<Field> fields_;
  Notes notes_;
};

}  // namespace weft
