#pragma once

#include <cstdint>
#include <functional>
#include <memory_resource>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

// Tables that grow with a body, and so take their memory from whoever reads it. Their keys are hashes.

namespace weft {

template <typename Value>
using HashMap = boost::unordered_flat_map<uint64_t, Value, boost::hash<uint64_t>, std::equal_to<>,
                                          std::pmr::polymorphic_allocator<std::pair<const uint64_t, Value>>>;

using HashSet = boost::unordered_flat_set<uint64_t, boost::hash<uint64_t>, std::equal_to<>,
                                          std::pmr::polymorphic_allocator<uint64_t>>;

}  // namespace weft
