#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "ingest/text/inflater.hpp"
#include "ingest/text/padded_text.hpp"
#include "store/model/memory_budget.hpp"

namespace weft {

/// A request's body, whole and inflated. It reserves memory, for itself and for the batch that will be parsed from
/// it, in step with what has really arrived: a Content-Length alone claims nothing.
///
/// Past its limit it throws Fault::TooLarge. `waiting_bytes` are those that have arrived but are still to be given.
class RequestBody {
 public:
  RequestBody(MemoryBudget& budget, size_t limit_bytes, std::optional<uint64_t> length,
              std::optional<Compression> compression);

  /// Copies or inflates from the front of `data`, as far as there is room.
  void take(std::string_view& data);
  /// Where data that is not compressed can be read to, followed by `commit`.
  [[nodiscard]] std::span<char> room() { return {bytes_.get() + size_, capacity_ - size_}; }
  void commit(size_t bytes);

  /// Whether it has to grow before it can take more, or finish.
  [[nodiscard]] bool full() const { return size_ == capacity_; }
  /// False if the budget has no room now.
  [[nodiscard]] bool grow(size_t waiting_bytes);
  PaddedText finish();

  [[nodiscard]] bool compressed() const { return compression_.has_value(); }
  /// Whether the inflater may hold output that found no room.
  [[nodiscard]] bool has_backlog() const { return inflater_ != nullptr && full(); }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  [[noreturn]] void refuse_size() const;
  [[nodiscard]] size_t next_capacity(size_t arrived_bytes) const;
  [[nodiscard]] size_t cost(size_t capacity) const;
  void reallocate(size_t capacity);

  MemoryBudget& budget_;
  size_t limit_bytes_;
  std::optional<uint64_t> length_;  ///< On the wire.
  std::optional<Compression> compression_;
  std::unique_ptr<Inflater> inflater_;
  Reservation memory_;
  std::unique_ptr<char, Free> bytes_;  ///< From `realloc`, which neither clears nor, mostly, copies.
  size_t capacity_ = 0;
  size_t size_ = 0;
  size_t taken_bytes_ = 0;  ///< On the wire.
};

}  // namespace weft
