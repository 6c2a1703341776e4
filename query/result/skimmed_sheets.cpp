#include "query/result/skimmed_sheets.hpp"

#include <algorithm>
#include <map>

namespace weft {
namespace {

class SkimmedSheets final : public Sheets {
 public:
  explicit SkimmedSheets(const Result& result)
      : result_(result),
        table_(result.tables().front()),
        all_time_(Buckets::single(table_.plan.selection.times)),
        is_in_doubt_(table_.plan.selection.columns.size()),
        scan_(table_.view->scan(request_for(table_.plan.selection.columns, &all_time_))) {}

  bool next(Sheet& sheet) override {
    std::optional<ScanStep> step;
    if (!reads_cells_ && doubts_.size() < is_in_doubt_.size()) step = scan_->next();
    if (!step && !doubts_.empty()) {
      if (!std::exchange(reads_cells_, true)) scan_columns_in_doubt();
      step = scan_->next();
    }
    if (!step) return false;
    Chunk chunk = step->summaries.empty() ? std::move(step->chunk) : examples_of(step->summaries);
    for (Column& column : chunk.columns) column.position = reads_cells_ ? doubts_[column.position] : column.position;
    result_.lay_out(std::move(chunk), KeyOrder::BySensor, sheet);
    return true;
  }

  [[nodiscard]] ScanCost cost() const override { return scan_->cost(); }

 private:
  [[nodiscard]] ScanRequest request_for(std::vector<ColumnId> columns, const Buckets* buckets) const {
    const Selection& selection = table_.plan.selection;
    return {.selection = {selection.sensors, std::move(columns), selection.times},
            .any_order = true,
            .may_split_rows = true,
            .buckets = buckets,
            .stop = result_.resources().stop};
  }

  void scan_columns_in_doubt() {
    std::ranges::sort(doubts_);
    std::vector<ColumnId> columns;
    for (const uint32_t column : doubts_) columns.push_back(table_.plan.selection.columns[column]);
    scan_.reset();
    scan_ = table_.view->scan(request_for(std::move(columns), nullptr));
  }

  /// A row for each sensor, with a cell of each column whose type its totals tell. They do not tell bools from
  /// integers.
  Chunk examples_of(std::span<const Summary> summaries) {
    Chunk chunk;
    std::map<uint32_t, Column> columns;
    for (const Summary& summary : summaries) {
      const Totals& totals = summary.totals;
      if (totals.count == 0) continue;
      if (totals.floats < totals.count && totals.numbers > 0) {
        if (!std::exchange(is_in_doubt_[summary.column], 1)) doubts_.push_back(summary.column);
        continue;
      }
      Column& column = columns.try_emplace(summary.column, Column{summary.column}).first->second;
      const bool has_row = !chunk.empty() && chunk.sensors.back() == summary.sensor &&
                           (column.size() == 0 || column.rows.back() + 1 < chunk.size());
      if (!has_row) {
        chunk.times.push_back(chunk.size());
        chunk.sensors.push_back(summary.sensor);
      }
      column.append(chunk.size() - 1, totals.numbers > 0 ? Value::of_float(0) : Value::of_string(""));
    }
    for (auto& [position, column] : columns) chunk.columns.push_back(std::move(column));
    return chunk;
  }

  const Result& result_;
  const TablePlan& table_;
  Buckets all_time_;
  std::vector<uint8_t> is_in_doubt_;  ///< By column.
  std::vector<uint32_t> doubts_;      ///< Those columns.
  bool reads_cells_ = false;          ///< Of those columns, now that the totals are read.
  std::unique_ptr<Scan> scan_;
};

}  // namespace

std::unique_ptr<Sheets> skim_selection(const Result& result) { return std::make_unique<SkimmedSheets>(result); }

}  // namespace weft
