#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <variant>

#include <boost/container/small_vector.hpp>

namespace weft::load {

inline constexpr std::int64_t kSecond = 1'000'000'000;

struct Field {
  std::string_view name;
  std::variant<double, std::int64_t, std::string_view> value;
};

/// One generated row. Its text needs no escaping in any format, and lives as long as its generator runs.
struct Reading {
  std::string_view table;
  std::string_view tags;  ///< As line protocol writes them: `name=a,site=b`.
  std::int64_t time_ns = 0;
  boost::container::small_vector<Field, 10> fields;
};

using ReadingSink = std::function<void(const Reading&)>;

/// How much to generate: each of `sensors` reports `steps` times from `start_ns`, at the generator's own interval.
struct Extent {
  std::size_t sensors = 0;
  std::int64_t steps = 0;
  std::int64_t start_ns = 0;
};

}  // namespace weft::load
