#pragma once

#include <string>

#include "store/model/parameters.hpp"

namespace weft {

/// Reads the file at `path`, or standard input for `-`, as `write_parameters` say, and stores its readings or with the
/// argument `dry_run` shows them. Tells of its progress and refusals. Returns whether every reading was good.
bool import_file(const std::string& path, const Parameters& write_parameters, const Parameters& arguments);

}  // namespace weft
