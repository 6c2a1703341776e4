#pragma once

#include "store/store.hpp"

namespace weft {

/// Offered by a store that keeps its tables elsewhere, and can hold readings while they are out of reach.
class Spool {
 public:
  virtual ~Spool() = default;

  /// As `Store::write`, for senders that get no answer: the rows are durable on completion, and visible later.
  virtual void spool(const Batch& batch, Store::WriteCompletion done) = 0;
};

}  // namespace weft
