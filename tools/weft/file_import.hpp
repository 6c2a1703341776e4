#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/write_options.hpp"

namespace weft {

/// Reads the file, workbook or zip archive at `path`, or standard input for `-`, as `options` say, and stores its
/// readings or with the argument `dry_run` shows them. Tells of its progress and refusals. Returns whether every
/// reading was good. `space` is the namespace if one was asked for, which an export's own gives way to.
bool import_file(const std::string& path, const WriteOptions& options, std::optional<std::string_view> space,
                 const Parameters& arguments);

}  // namespace weft
