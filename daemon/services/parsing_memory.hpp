#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

namespace weft {

/// Bounds what uploads hold beyond what their bodies reserved: the state of their parsers, converted text, and
/// batches that are larger than their text. Those sizes are known only after a step of parsing, so once the capacity
/// is passed, uploads wait before their next step. One of them goes on outside the count, so all of them end.
/// Thread-safe.
class ParsingMemory {
 public:
  /// One upload's part.
  class Holder {
   public:
    /// `wake` must outlive it.
    Holder(ParsingMemory& memory, const std::function<void()>& wake) : memory_(memory), wake_(wake) {}
    Holder(const Holder&) = delete;
    Holder& operator=(const Holder&) = delete;
    ~Holder();

    /// If not, `wake` is called once, on any thread, when it is time to ask again.
    [[nodiscard]] bool may_parse();
    void resize(size_t bytes);

   private:
    friend class ParsingMemory;
    ParsingMemory& memory_;
    const std::function<void()>& wake_;
    size_t bytes_ = 0;  ///< In the count.
  };

  explicit ParsingMemory(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

 private:
  void recount(Holder& holder, size_t bytes);

  size_t capacity_bytes_;
  std::mutex mutex_;
  size_t used_bytes_ = 0;
  const Holder* exempt_ = nullptr;
  std::vector<const Holder*> waiting_;
};

}  // namespace weft
