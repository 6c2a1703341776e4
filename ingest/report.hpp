#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Refusal {
  uint64_t line;  ///< The line, or the place in a JSON array, from 1.
  std::string reason;
  std::string sensor;  ///< Empty if it is not known. It need not be a valid id.
};

/// What became of a body's readings. A reading is one line, row or record, however many cells it has.
struct Report {
  static constexpr size_t kMaxRefusals = 100;

  uint64_t accepted = 0;  ///< Rows put into batches, of which the store may yet refuse some.
  uint64_t rejected = 0;
  uint64_t skipped_cells = 0;      ///< Those that mean "no reading".
  uint64_t overwritten_cells = 0;  ///< Those that a JSON or CSV body wrote twice. Known after its last part.
  std::vector<Refusal> refusals;   ///< The first of the rejected.
  std::string comment;             ///< Of an export: what reading stopped at. Clear it to go on.

  /// Counts a refusal. Calls `reason` for its text only if that is kept.
  template <typename Reason>
  void refuse(uint64_t line, const Reason& reason, std::string_view sensor = {}) {
    ++rejected;
    if (refusals.size() < kMaxRefusals) refusals.push_back({line, std::string(reason()), std::string(sensor)});
  }
};

}  // namespace weft
