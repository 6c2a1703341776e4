#pragma once

#include <string>
#include <vector>

#include "store/clickhouse/scan/view.hpp"

namespace weft::clickhouse {

/// Conditions for a purge of the cells that are past `max_versions` and older than `version`. Each costs a rewrite, so
/// a large fleet gets only some, chosen by chance, and the others have their turn in later purges.
std::vector<std::string> surplus_versions(const View& view, Version version, const std::stop_token& stop);

}  // namespace weft::clickhouse
