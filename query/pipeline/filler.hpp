#pragma once

#include <memory>
#include <vector>

#include "query/pipeline/neighbours.hpp"
#include "query/pipeline/source.hpp"
#include "query/pipeline/stage.hpp"

namespace weft {

/// Gives each group of a part a cell in every column at every time: each bucket's, or without buckets each at which
/// the part has a row. The parts' slices, whose groups are consecutive, add up to the result.
class Filler final : public Stage {
 public:
  /// `whole` is the result's time range, of which `input` may yield only a part.
  Filler(Source& source, std::unique_ptr<Stage> input, TimeRange whole);
  std::optional<Part> next() override;

 private:
  struct Point {
    Time time = 0;
    Value value;
  };

  bool load_part();
  [[nodiscard]] std::vector<Time> times_to_fill() const;
  [[nodiscard]] Column fill_column(uint32_t id, std::span<const Time> times) const;
  [[nodiscard]] Value fill_in(const Point& before, Time time, const Point& after, bool is_angle) const;

  Source& source_;
  const Fill& fill_;
  std::unique_ptr<Stage> input_;
  std::optional<Neighbours> before_;
  std::optional<Neighbours> after_;

  std::optional<Part> part_;
  std::vector<Time> times_;
  std::span<const Time> unfilled_;  ///< Of `times_`.
};

}  // namespace weft
