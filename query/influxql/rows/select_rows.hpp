#pragma once

#include "query/influxql/rows/inputs.hpp"
#include "query/influxql/rows/results.hpp"

namespace weft::influxql {

/// The rows of a SELECT's series in one source: its inputs, filled and put through its formulas.
class SelectRows {
 public:
  SelectRows(std::span<const InputPlace> places, const Groups& groups, const StepContext& context,
             const Inputs::OpenReader& open);

  /// Groups are taken in order.
  void start(size_t group);
  /// Null at the end of the group. Valid until the next call.
  const Rows* next();

 private:
  const SelectPlan& plan_;
  const Resources& resources_;
  Reservation memory_;
  Inputs inputs_;
  Chunk input_rows_;                 ///< Has a column for each input, even without cells.
  std::vector<KeptCell> stand_ins_;  ///< What fill() gives for each input that a row lacks.
  std::vector<Formula> formulas_;    ///< For the columns that are not just an input.
  std::deque<Column> computed_;
  Rows rows_;
};

}  // namespace weft::influxql
