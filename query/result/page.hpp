#pragma once

#include <memory>
#include <optional>

#include "query/result/result.hpp"

namespace weft {

/// One pass over a result's rows, cut off at its query's limit. The result must outlive it.
class Page {
 public:
  explicit Page(const Result& result)
      : result_(result), sheets_(result.open()), rows_left_(result.query().limit.value_or(UINT64_MAX)) {}

  /// Gives the sheet some rows. False at the end, however often it is asked.
  bool next(Sheet& sheet);
  /// At the end: the first row that the limit kept out, if any.
  [[nodiscard]] const std::optional<RowName>& rest() const { return rest_; }
  [[nodiscard]] std::unique_ptr<Sheets> skim() const { return sheets_->skim(); }
  [[nodiscard]] ScanCost cost() const { return sheets_->cost(); }

 private:
  const Result& result_;
  std::unique_ptr<Sheets> sheets_;
  uint64_t rows_left_;
  std::optional<RowName> rest_;
};

}  // namespace weft
