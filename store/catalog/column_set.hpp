#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "store/table_view.hpp"

namespace weft {

/// Some of a table's columns, a bit each.
struct ColumnSet {
  boost::container::small_vector<uint64_t, 1> words{0};

  void add(ColumnId column) {
    if (column / 64 >= words.size()) words.resize(column / 64 + 1);
    words[column / 64] |= uint64_t{1} << column % 64;
  }
  void add(const ColumnSet& other) {
    words.resize(std::max(words.size(), other.words.size()));
    for (size_t i = 0; i < other.words.size(); ++i) words[i] |= other.words[i];
  }
  void remove(const ColumnSet& other) {
    for (size_t i = 0; i < std::min(words.size(), other.words.size()); ++i) words[i] &= ~other.words[i];
  }
  [[nodiscard]] size_t count_shared(const ColumnSet& other) const {
    size_t shared = 0;
    for (size_t i = 0; i < std::min(words.size(), other.words.size()); ++i)
      shared += std::popcount(words[i] & other.words[i]);
    return shared;
  }
  [[nodiscard]] bool contains(ColumnId column) const {
    return column / 64 < words.size() && (words[column / 64] >> column % 64 & 1U) != 0;
  }
  [[nodiscard]] bool contains(const ColumnSet& other) const {
    uint64_t lacking = 0;
    for (size_t i = 0; i < other.words.size(); ++i) lacking |= other.words[i] & ~(i < words.size() ? words[i] : 0);
    return lacking == 0;
  }
  [[nodiscard]] bool empty() const { return ColumnSet{}.contains(*this); }
  /// Ascending.
  [[nodiscard]] std::vector<ColumnId> list() const {
    std::vector<ColumnId> columns;
    for (size_t i = 0; i < words.size(); ++i) {
      for (uint64_t rest = words[i]; rest != 0; rest &= rest - 1) columns.push_back(i * 64 + std::countr_zero(rest));
    }
    return columns;
  }

  static ColumnSet of(std::span<const ColumnId> columns) {
    ColumnSet set;
    for (const ColumnId column : columns) set.add(column);
    return set;
  }
};

}  // namespace weft
