#pragma once

#include <string_view>

#include "store/disk/location.hpp"

namespace weft::s3 {

/// `s3://BUCKET/PATH` as the root folder of a file system, reached by the AWS variables. It does what backups and
/// archives need, for one thread at a time:
/// - A file is written once, from start to end, and appears when it is synced. Renaming is for small files.
/// - Folders other than the root have no being of their own. Objects are listed once, when first asked about.
/// - Locking the root takes the `Claim` to write there, unless the intent is to read, which then changes nothing.
///
/// What the server refuses, or fails to answer, throws `Failure`.
Location open(std::string_view url, Intent intent);

}  // namespace weft::s3
