#include "store/clickhouse/server/holdings.hpp"

#include <algorithm>
#include <vector>

#include <boost/algorithm/string/split.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>

#include "store/model/error.hpp"

namespace weft::clickhouse {

void Holdings::add(std::string_view table, std::string_view part) {
  std::vector<std::string> fields;
  boost::split(fields, part, [](char letter) { return letter == '_'; });
  int64_t first = 0;
  int64_t last = 0;
  using boost::conversion::try_lexical_convert;
  if (fields.size() < 4 || !try_lexical_convert(fields[1], first) || !try_lexical_convert(fields[2], last))
    fail(Fault::Unavailable, "ClickHouse's table {} has a part with a name of an unknown form: {}", table, part);
  numbers_[{std::string(table), fields[0]}] += boost::icl::interval<int64_t>::closed(first, last);
}

bool Holdings::add_merge(std::string_view table, std::span<const std::string> sources, std::string_view result) {
  Holdings needed;
  for (const std::string& source : sources) needed.add(table, source);
  if (!covers(needed)) return false;
  const size_t before = size();
  add(table, result);
  return size() > before;
}

Holdings& Holdings::operator+=(const Holdings& other) {
  for (const auto& [partition, numbers] : other.numbers_) numbers_[partition] += numbers;
  return *this;
}

Holdings Holdings::without(const Holdings& other) const {
  Holdings rest = *this;
  for (auto& [partition, numbers] : rest.numbers_) {
    if (const auto theirs = other.numbers_.find(partition); theirs != other.numbers_.end()) numbers -= theirs->second;
  }
  return rest;
}

bool Holdings::has_any_of(std::string_view table) const {
  return std::ranges::any_of(numbers_,
                             [&](const auto& each) { return each.first.first == table && !each.second.empty(); });
}

size_t Holdings::size() const {
  size_t count = 0;
  for (const auto& [partition, numbers] : numbers_) count += numbers.size();
  return count;
}

}  // namespace weft::clickhouse
