#pragma once

#include <tuple>

#include "query/pipeline/aggregate.hpp"
#include "store/model/kept_cell.hpp"
#include "store/table_view.hpp"

namespace weft {

/// The state of `first` and `last`. Of several sensors' cells at one time the greatest wins, and text beats numbers.
template <EdgeRequest::End kEnd>
struct PickedCell : KeptCell {
  static constexpr bool kNewest = kEnd == EdgeRequest::End::Newest;
  static constexpr Aggregate::Input kInput = kNewest ? Aggregate::Input::Newest : Aggregate::Input::Oldest;

  static constexpr SummaryParts kSummaryParts{.ends = true};

  void add(const SeriesSummary& summary) {
    const KeptCell& cell = kNewest ? summary.last : summary.first;
    if (!cell.value().is_null() && loses_to(cell.time(), cell.value())) keep(cell.time(), cell.value());
  }
  void add(const Cells& cells) {
    const size_t cell = kNewest ? cells.size() - 1 : 0;
    if (loses_to(cells.time(cell), cells.value(cell))) keep(cells.time(cell), cells.value(cell));
  }

 private:
  [[nodiscard]] bool loses_to(Time other_time, const Value& other) const {
    const Value own = value();
    if (own.is_null()) return true;
    if (other_time != time()) return (other_time > time()) == kNewest;
    const auto order = compare(other, own);
    if (std::is_gt(order) || std::is_lt(order)) return std::is_gt(order);
    return std::tie(other.type, other.bits) > std::tie(own.type, own.bits);
  }
};

}  // namespace weft
