#pragma once

#include "store/local/state/store_state.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft {

/// Finds damage that no query has met, while the other copy is still good. It mends the manifest and the catalog, and
/// leaves segments to compaction. Of an intact folder it only reads. Not thread-safe.
class Scrubber {
 public:
  Scrubber(StoreState& state, const Clock& clock);

  /// To be called about once a second. It passes over the folder weekly, at about a megabyte a call.
  /// A forced pass reads it all.
  void run(Scheduler::Pass& pass);

 private:
  void start_pass();
  void mend_copies(Scheduler::Pass& pass);
  /// Returns the bytes that it read.
  uint64_t check_next();

  StoreState& state_;
  const Clock& clock_;
  Duration next_pass_;  ///< By the steady clock.
  std::vector<std::weak_ptr<const Segment>> waiting_;
  bool are_copies_due_ = false;
  uint64_t owed_bytes_ = 0;
};

}  // namespace weft
