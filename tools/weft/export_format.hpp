#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/weft/http_client.hpp"

// An export is line protocol in nanoseconds, with comments that carry what readings do not:
//
//     # weft export {"version":2,"namespace":"default"}
//     # weft settings {"table":"readings","settings":{...}}
//     # weft summaries {"table":"readings","summaries":"lines of GET /v1/summaries"}
//     # weft attributes {"table":"readings","sensor":"789","attributes":{...}}
//     # weft end
//
// The files of `influx_inspect export` are alike, with comments that name the database and its retention policy.

namespace weft {

/// Prints the namespace, or only the table that `selection` names. Its other parameters choose among the readings.
void print_export(HttpClient& client, const Parameters& selection);

bool is_export(std::string_view start_of_file);

/// Follows the comments of an export as it is imported.
class ExportComments {
 public:
  /// A `space` that is given wins over the file's own.
  explicit ExportComments(std::optional<std::string_view> space);

  /// The call that `comment` asks for, if any, which lasts until the next. Throws Fault::Invalid.
  std::optional<HttpCall> follow(std::string_view comment);
  /// Throws if the export was cut short.
  void finish() const;
  /// Where readings now go.
  [[nodiscard]] const std::string& space() const { return space_; }

 private:
  std::optional<HttpCall> follow_own(std::string_view kind, const std::string& json);

  bool space_is_given_;
  std::string database_;  ///< The namespace, less any retention policy.
  std::string space_;
  bool is_open_ = false;
  std::string body_;
};

}  // namespace weft
