#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "store/model/memory_budget.hpp"

namespace weft::influxql {

/// Told of the bytes that a query is about to hold until it ends. It throws to refuse them.
using Charge = std::function<void(size_t bytes)>;

inline void free_of_charge(size_t /*bytes*/) {}

/// Both arguments must outlive the result.
inline Charge charge_to(Reservation& memory, std::string_view advice) {
  return [&memory, advice](size_t bytes) { memory.resize(memory.bytes() + bytes, advice); };
}

}  // namespace weft::influxql
