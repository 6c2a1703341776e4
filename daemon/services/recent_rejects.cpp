#include "daemon/services/recent_rejects.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace weft {

void RecentRejects::add(Reject reject) {
  // Each connection has another port.
  const std::string sender =
      reject.input == Input::Mqtt ? reject.source : reject.source.substr(0, reject.source.rfind(':'));
  const std::array parts{reject.token, sender, reject.sensor};
  std::string group(name_of(reject.input));
  const std::scoped_lock lock(mutex_);
  Entry& added = entries_.emplace_back(Entry{std::move(reject)});
  for (size_t level = 0; level < parts.size(); ++level) {
    added.groups[level] = counts_.try_emplace(group.append(1, '\n').append(parts[level])).first;
    ++added.groups[level]->second;
  }
  if (entries_.size() <= kMost) return;

  const auto oldest_of_noisiest = std::ranges::max_element(entries_, {}, [](const Entry& entry) {
    return std::array{entry.groups[0]->second, entry.groups[1]->second, entry.groups[2]->second};
  });
  for (const Counts::iterator count : oldest_of_noisiest->groups) {
    if (--count->second == 0) counts_.erase(count);
  }
  entries_.erase(oldest_of_noisiest);
}

std::vector<Reject> RecentRejects::newest_first() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Reject> rejects;
  rejects.reserve(entries_.size());
  for (const Entry& entry : std::views::reverse(entries_)) rejects.push_back(entry.reject);
  return rejects;
}

}  // namespace weft
