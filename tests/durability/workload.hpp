#pragma once

#include <set>

#include "tests/durability/simulated_store.hpp"

namespace weft {

/// What a store may hold, given what it has and has not acknowledged. The empty value stands for absence.
class Expectation {
 public:
  explicit Expectation(const Facts& known = {});

  /// From now on each of these may have taken effect.
  void attempt(const Facts& changes);
  void acknowledge(const Facts& changes);
  /// The change that takes away every fact whose key starts with `prefix`.
  [[nodiscard]] Facts removal(const std::string& prefix) const;
  /// The facts whose keys start with `prefix`. None, if a step that failed leaves any of them open.
  [[nodiscard]] Facts known(const std::string& prefix) const;
  /// The first thing that is wrong with `found`, if any is.
  [[nodiscard]] std::string objection(const Facts& found) const;

 private:
  std::map<std::string, std::set<std::string>> allowed_;
  Facts attempted_cells_;  ///< Of the step under way, which has to take effect whole or not at all.
};

/// One call of a workload.
struct Step {
  std::string name;
  Facts changes;
  std::function<void(SimulatedStore&)> run;
};

/// A write, delete, expiry, setting, attribute, rename, drop, flush or compaction, on so few names that they collide.
Step random_step(const Expectation& expected, Random& random);
Step write_step(Random& random);

}  // namespace weft
