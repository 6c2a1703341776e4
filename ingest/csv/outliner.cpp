#include "ingest/csv/pass.hpp"
#include "ingest/csv/survey.hpp"
#include "ingest/findings.hpp"

namespace weft {
namespace {

class CsvOutliner final : public CsvPass {
 public:
  using CsvPass::CsvPass;

 private:
  void start() override {
    table_hash_ = hash_text(default_table().name);
    if (pass_ == Pass::Survey) marks_.emplace(dialect_->columns.values, options_);
  }

  bool take_row(std::string_view text) override {
    if (row_->cells().empty() || row_->problem() != CsvRow::Problem::None) return true;
    if (marks_ && may_hold_commas()) {
      if (row_->cells().size() > dialect_->header.names.size()) widen_sheet();
      marks_->see(*row_, dialect_->columns.values_within(row_->cells().size()), line_);
    }
    if (find_time()) see_time();
    if (duplicates_ == nullptr || !time_.ok()) return true;
    const std::string_view sensor = row_sensor();
    const uint64_t column = dialect_->columns.column_place ? hash_text(canonical_column(row_column())) : 0;
    duplicates_->outline(Duplicates::sensor_hash(table_hash_, sensor), column, row_time(sensor),
                         duplicates_->compares_content() ? hash_text(trimmed(text)) : 0);
    return true;
  }

  /// A sheet's cells cannot have slipped, so those past the header are in columns that have no name.
  void widen_sheet() {
    CsvHeader& header = dialect_->header;
    if (header.separator != kSheetSeparator || row_->cells().size() > options_.limits.table_columns) return;
    header.names.resize(row_->cells().size());
    header.claims.resize(header.names.size());
    auto wider = CsvColumns::of(header, options_, default_sensor().has_value()).values;
    auto& values = dialect_->columns.values;
    values.insert(values.end(), wider.begin() + std::ssize(values), wider.end());
  }

  /// Between commas, only a cell in quotes can. The rows of a piece that has none say nothing that is not usual.
  bool may_hold_commas() {
    if (!may_hold_commas_ && std::exchange(searched_piece_, piece_) != piece_) {
      may_hold_commas_ =
          dialect_->header.separator != ',' || options_.csv.decimal == ',' || find_byte(at_, end_, '"') != end_;
    }
    return may_hold_commas_;
  }

  void see_time() {
    if (pass_ == Pass::Survey && !dialect_->times.has_format()) {
      orders_.see(time_text_, line_);
      if (!dialect_->times.order()) dialect_->times.assume(orders_.likeliest());
    }
    if (duplicates_ != nullptr) read_time();
  }

  void finish() override {
    if (!marks_) return;
    const std::optional<DateOrder> order = orders_.settle();
    marks_->settle(dialect_->header.separator);
    // The outlines took the order that the first date allowed, which saves a pass unless it was wrong.
    if (duplicates_ != nullptr) order == dialect_->times.order() ? duplicates_->end_pass() : duplicates_->restart();
    dialect_->times.assume(order);
  }

  uint64_t table_hash_ = 0;
  bool may_hold_commas_ = false;
  uint64_t searched_piece_ = 0;
  OrderSurvey orders_;
  std::optional<MarkSurvey> marks_;
};

}  // namespace

std::unique_ptr<Parser> make_csv_outliner(const ParseJob& job) { return std::make_unique<CsvOutliner>(job); }

}  // namespace weft
