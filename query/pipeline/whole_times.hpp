#pragma once

#include <memory>

#include "query/pipeline/stage.hpp"

namespace weft {

/// Regroups parts that come in time order so that no time's rows are split between two, and drops empty ones.
/// A part's `slice.times` become those from its first row to its last.
class WholeTimes final : public Stage {
 public:
  WholeTimes(std::unique_ptr<Stage> input, bool descending) : input_(std::move(input)), descending_(descending) {}
  std::optional<Part> next() override;

 private:
  std::optional<Part> pull();

  std::unique_ptr<Stage> input_;
  bool descending_;
  std::optional<Part> ahead_;
};

}  // namespace weft
