#include <initializer_list>
#include <vector>

#include "query/endpoints.hpp"

namespace weft {
namespace {

using Names = std::vector<std::string_view>;

Names joined(Names names, std::initializer_list<std::string_view> more) {
  names.insert(names.end(), more);
  return names;
}

}  // namespace

std::span<const std::string_view> parameter_names(Endpoint endpoint) {
  static const Names selectors{"namespace", "table",       "sensor",    "prefix", "tag.",
                               "column",    "column_from", "column_to", "filter", "tz"};
  static const Names timed = joined(selectors, {"from", "to", "precision"});
  static const Names listed =
      joined(timed, {"search", "derive", "limit", "cursor", "format", "epoch", "separator", "decimal"});
  static const Names shaped = joined(listed, {"compute", "shape", "order", "desc", "via", "explain"});
  static const Names readings =
      joined(shaped, {"agg", "every", "by", "combine", "top", "bottom", "fill", "fill_limit"});
  static const Names latest = joined(shaped, {"versions"});
  static const Names sensors = joined(listed, {"silent"});
  static const Names erase = joined(timed, {"at", "dry_run"});
  static const Names summaries{"namespace", "table",     "sensor", "prefix", "tag.", "from",
                               "to",        "precision", "tz",     "format", "epoch"};
  static const Names live = joined(selectors, {"search", "shape", "epoch"});
  static const Names of_sensors{"namespace", "table", "sensor", "prefix", "tag."};
  static const Names rename = joined(of_sensors, {"column", "as", "merge", "dry_run"});
  static const Names label = joined(of_sensors, {"search"});
  switch (endpoint) {
    case Endpoint::Readings:
      return readings;
    case Endpoint::Summaries:
      return summaries;
    case Endpoint::Latest:
      return latest;
    case Endpoint::Sensors:
      return sensors;
    case Endpoint::Delete:
      return erase;
    case Endpoint::Rename:
      return rename;
    case Endpoint::Label:
      return label;
    case Endpoint::Live:
      break;
  }
  return live;
}

}  // namespace weft
