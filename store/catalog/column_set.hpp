#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "store/model/ids.hpp"

namespace weft {

/// Some of a table's columns, a bit each.
struct ColumnSet {
  boost::container::small_vector<uint64_t, 1> words{0};

  void add(ColumnId column) {
    const uint32_t bit = number_of(column);
    if (bit / 64 >= words.size()) words.resize(bit / 64 + 1);
    words[bit / 64] |= uint64_t{1} << bit % 64;
  }
  void add(const ColumnSet& other) {
    words.resize(std::max(words.size(), other.words.size()));
    for (size_t i = 0; i < other.words.size(); ++i) words[i] |= other.words[i];
  }
  /// Drops the words past its last column.
  void trim() {
    while (words.size() > 1 && words.back() == 0) words.pop_back();
  }
  [[nodiscard]] ColumnSet without(const ColumnSet& other) const {
    ColumnSet rest = *this;
    for (size_t i = 0; i < std::min(words.size(), other.words.size()); ++i) rest.words[i] &= ~other.words[i];
    return rest;
  }
  [[nodiscard]] ColumnSet shared_with(const ColumnSet& other) const { return without(without(other)); }
  [[nodiscard]] size_t count_shared(const ColumnSet& other) const {
    size_t shared = 0;
    for (size_t i = 0; i < std::min(words.size(), other.words.size()); ++i)
      shared += std::popcount(words[i] & other.words[i]);
    return shared;
  }
  [[nodiscard]] size_t size() const { return count_shared(*this); }
  [[nodiscard]] bool contains(ColumnId column) const {
    const uint32_t bit = number_of(column);
    return bit / 64 < words.size() && (words[bit / 64] >> bit % 64 & 1U) != 0;
  }
  [[nodiscard]] bool contains(const ColumnSet& other) const {
    uint64_t lacking = 0;
    for (size_t i = 0; i < other.words.size(); ++i) lacking |= other.words[i] & ~(i < words.size() ? words[i] : 0);
    return lacking == 0;
  }
  [[nodiscard]] bool empty() const { return ColumnSet{}.contains(*this); }
  /// Ascending.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (uint32_t i = 0; i < words.size(); ++i) {
      for (uint64_t rest = words[i]; rest != 0; rest &= rest - 1) visit(ColumnId{i * 64 + std::countr_zero(rest)});
    }
  }
  [[nodiscard]] std::vector<ColumnId> list() const {
    std::vector<ColumnId> columns;
    for_each([&](ColumnId column) { columns.push_back(column); });
    return columns;
  }

  static ColumnSet of(std::span<const ColumnId> columns) {
    ColumnSet set;
    for (const ColumnId column : columns) set.add(column);
    return set;
  }
};

}  // namespace weft
