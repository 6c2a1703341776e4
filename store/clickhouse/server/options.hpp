#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "store/model/limits.hpp"
#include "store/model/time.hpp"

namespace weft {

/// `[store.clickhouse]`, which config/weft.toml explains.
struct ClickHouseOptions {
  std::vector<std::string> urls;
  std::string cluster;            ///< Empty for a single server.
  std::string database = "weft";  ///< Letters, digits, _ and -, as is `cluster`.
  std::string username = "default";
  std::string password;
  std::filesystem::path tls_ca;
  Duration timeout = 30 * kSecond;
  std::optional<size_t> quorum;  ///< By default, a majority of each shard.
  size_t log_limit_bytes = 1024 * kMiB;
};

}  // namespace weft
