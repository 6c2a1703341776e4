#pragma once

#include <functional>
#include <memory>

#include "query/result/answer.hpp"
#include "query/result/result.hpp"

namespace weft {

/// One pass over a result's rows, in the order in which they are written.
class Sheets {
 public:
  virtual ~Sheets() = default;
  /// False at the end. The sheet may be left with no rows.
  virtual bool next(Sheet& sheet) = 0;
  [[nodiscard]] virtual ScanCost cost() const = 0;
};

using OpenSheets = std::function<std::unique_ptr<Sheets>(const Result&)>;

/// Streams the result's page in its format; or, to explain it, runs through the page and tells what that cost.
std::unique_ptr<Answer> answer_with_page(std::unique_ptr<Result> result, const OpenSheets& open);

}  // namespace weft
