#pragma once

#include <array>
#include <string_view>

namespace weft {

/// A way in for readings.
enum class Input { Http, Udp, Mqtt };
constexpr std::array<std::string_view, 3> kInputNames{"http", "udp", "mqtt"};

constexpr std::string_view name_of(Input input) { return kInputNames[static_cast<size_t>(input)]; }

}  // namespace weft
