#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/time.hpp"

namespace weft {

class Section;

/// One `[[forward]]` table.
struct ForwardSettings {
  std::string url;
  std::string token;
  std::filesystem::path tls_ca;
  std::string space;  ///< Empty for all namespaces.
  std::string into;   ///< Empty for the same names.
  Duration warn_after = 5 * kMinute;

  /// What a namespace is called at the other end. Nothing if it is not sent.
  [[nodiscard]] std::optional<std::string> destination_of(std::string_view local) const;
  /// Differs between tables that send different readings, or to different places.
  [[nodiscard]] std::string key() const { return url + '\n' + space + '\n' + into; }
};

/// Adds the table to `all`.
void read_forward(Section& section, size_t name_bytes, std::vector<ForwardSettings>& all);

}  // namespace weft
