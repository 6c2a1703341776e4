#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/services/input.hpp"
#include "store/model/time.hpp"

namespace weft {

struct Reject {
  Time time;
  Input input;
  std::string source;  ///< The sender's address, or the topic.
  std::string token;   ///< Its name. Empty if there was none.
  std::string sensor;  ///< Empty if it is not known.
  uint64_t line;       ///< 0 for a request that is refused whole.
  std::string reason;
};

/// The latest refusals, shared out so that a noisy sender pushes out only its own. Room is made at the cost of the
/// input and token that have the most; of those, the host or topic; and of those, the sensor. Thread-safe.
class RecentRejects {
 public:
  static constexpr size_t kMost = 200;

  void add(Reject reject);
  [[nodiscard]] std::vector<Reject> newest_first() const;

 private:
  using Counts = std::map<std::string, size_t>;

  struct Entry {
    Reject reject;
    std::array<Counts::iterator, 3> groups;  ///< That it is in, from the widest.
  };

  mutable std::mutex mutex_;
  Counts counts_;
  std::list<Entry> entries_;  ///< Oldest first.
};

}  // namespace weft
