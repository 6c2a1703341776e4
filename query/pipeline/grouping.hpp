#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft {

/// Sensors put together by a key, such as the values of some of their attributes.
template <typename Key>
struct Grouping {
  std::vector<Key> keys;           ///< By group, ascending.
  std::vector<uint32_t> group_of;  ///< By sensor, as `Aggregation::groups` takes it.
};

/// Groups the sensors from 0 up to `count` by `key_of(sensor)`. Keys of which neither is `less` share a group.
template <typename KeyOf, typename Less = std::less<>, typename Key = std::invoke_result_t<KeyOf, uint32_t>>
Grouping<Key> group_sensors(size_t count, KeyOf key_of, Less less = {}) {
  std::map<Key, uint32_t, Less> numbers(less);
  std::vector<const uint32_t*> number_of(count);
  for (uint32_t sensor = 0; sensor < count; ++sensor) number_of[sensor] = &numbers[key_of(sensor)];
  Grouping<Key> grouping;
  for (auto& [key, number] : numbers) {
    number = grouping.keys.size();
    grouping.keys.push_back(key);
  }
  for (const uint32_t* number : number_of) grouping.group_of.push_back(*number);
  return grouping;
}

}  // namespace weft
