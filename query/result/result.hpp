#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "query/planning/table_plan.hpp"
#include "query/result/computed_columns.hpp"

namespace weft {

/// One pass over a result's rows, in their order, from the query's `start` on.
class Sheets {
 public:
  virtual ~Sheets() = default;
  /// False at the end. The sheet may be left with no rows.
  virtual bool next(Sheet& sheet) = 0;
  [[nodiscard]] virtual ScanCost cost() const = 0;
  /// Sheets that stand in for all of these, as `Preview::skim` describes. Null if none are cheaper.
  [[nodiscard]] virtual std::unique_ptr<Sheets> skim() const { return nullptr; }
};

/// A query's `start`, by the numbers of its result.
struct Start {
  Time time = 0;
  uint32_t group = 0;  ///< Or, if its group has gone, the first that would follow it.
  bool group_has_gone = false;
  std::optional<uint32_t> column;  ///< If it has one that is still there.

  /// How another group compares with its own.
  [[nodiscard]] std::strong_ordering order_of(uint32_t other) const {
    return other == group && group_has_gone ? std::strong_ordering::greater : other <=> group;
  }
};

/// A planned query, with its snapshots and its heading. Its groups are numbered on from table to table.
class Result {
 public:
  using Open = std::unique_ptr<Sheets> (*)(const Result&);

  /// `heading` has the columns of the chunks that `open` will lay out. It gains what the query makes of them.
  Result(Query query, Resources resources, std::vector<TablePlan> tables, Heading heading, Open open);
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;

  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] const std::vector<TablePlan>& tables() const { return tables_; }
  [[nodiscard]] const Heading& heading() const { return heading_; }
  /// Every pass gives the same rows.
  [[nodiscard]] std::unique_ptr<Sheets> open() const { return open_(*this); }

  [[nodiscard]] uint32_t group_count() const { return first_groups_.back(); }
  /// The number of a table's first group.
  [[nodiscard]] uint32_t first_group(size_t table) const { return first_groups_[table]; }
  [[nodiscard]] RowName name_of(const Sheet::Key& row) const;
  [[nodiscard]] const std::optional<Start>& start() const { return start_; }

  [[nodiscard]] const ComputedColumns& computed() const { return computed_; }
  /// Makes rows of the result's shape from a chunk, ascending in `order`.
  void lay_out(Chunk chunk, KeyOrder order, Sheet& sheet) const;

 private:
  [[nodiscard]] GroupName group_name(uint32_t group) const;
  [[nodiscard]] bool is_ranked() const { return !tables_.empty() && tables_.front().in_rank_order; }
  [[nodiscard]] Start find(const RowName& row) const;
  void settle_columns();

  Query query_;
  Resources resources_;
  std::vector<TablePlan> tables_;
  Heading heading_;
  Open open_;
  std::vector<uint32_t> first_groups_{0};  ///< By table, and then their end.
  Sheet::WideColumns wide_;
  ComputedColumns computed_;
  Reservation names_;
  std::optional<Start> start_;
};

}  // namespace weft
