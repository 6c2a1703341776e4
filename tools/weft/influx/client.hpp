#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/peer.hpp"
#include "store/model/parameters.hpp"
#include "tools/weft/influx/message_pack.hpp"

namespace weft {

/// Some rows of a series. It lasts for one call.
struct InfluxRows {
  size_t statement = 0;
  std::string_view measurement;
  std::vector<std::pair<std::string_view, std::string_view>> tags;
  std::vector<std::string_view> columns;
  uint32_t size = 0;
  std::optional<MessagePack> values;  ///< At the first of `size` arrays. Times are in nanoseconds.
};

/// As InfluxQL takes a name.
std::string quoted_identifier(std::string_view name);

/// Asks an InfluxDB 1.x. Its answers come as MessagePack, since its JSON does not tell 1.0 from 1.
class InfluxClient {
 public:
  /// Uses the arguments `influx` and `ca`, and the credentials in INFLUX_USERNAME and INFLUX_PASSWORD.
  explicit InfluxClient(const Parameters& arguments);

  /// Streams the rows of `statements`, which semicolons part. Throws `Error`.
  void query(std::string_view database, std::string statements, const std::function<void(InfluxRows&)>& receive);

 private:
  Peer peer_;
};

}  // namespace weft
