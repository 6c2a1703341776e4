#pragma once

#include <memory>
#include <optional>

#include "query/pipeline/plan.hpp"
#include "query/pipeline/resources.hpp"

namespace weft {

/// Runs a plan: scan, filter, aggregate, fill, combine. One thread at a time may use it. Making and using it throw
/// `Error`.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<const TableView> view, Plan plan, Resources resources);
  ~Pipeline();

  /// The next rows, never none; nothing at the end. As in a scan, chunks follow each other in the plan's order, while
  /// inside one rows ascend by (sensor, time): `rows_in_order` sorts them.
  ///
  /// With an aggregation, a row's sensor is its group, its time is its bucket's first, and a column's id is its place
  /// in `outputs`. With a fill, every row has a cell in every column, of type Null where nothing could be filled in;
  /// without, every row has some cell and none is Null.
  std::optional<Chunk> next();

  /// Of all scans so far.
  [[nodiscard]] ScanCost cost() const;

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace weft
