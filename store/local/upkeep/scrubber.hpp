#pragma once

#include "store/local/write/contents.hpp"

namespace weft {

/// Finds damage that no query has met, while the other copy is still good. It mends the manifest and the catalog, and
/// leaves segments to compaction. Of an intact folder it only reads. Not thread-safe.
class Scrubber {
 public:
  explicit Scrubber(Contents& contents);

  /// To be called about once a second. It passes over the folder weekly, at about a megabyte a call.
  void step();
  /// One whole pass, now.
  void scrub_all();

 private:
  void start_pass();
  /// Returns the bytes that it read.
  uint64_t check_next();

  Contents& contents_;
  Duration next_pass_;  ///< By the steady clock.
  std::vector<std::weak_ptr<const Segment>> waiting_;
  uint64_t owed_bytes_ = 0;
};

}  // namespace weft
