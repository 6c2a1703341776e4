#pragma once

#include "store/disk/location.hpp"
#include "store/local/segment/manifest.hpp"
#include "store/pinned_files.hpp"

namespace weft {

/// Pins what `manifest` names, and if `with_logs` the logs that follow it. No manifest may be published meanwhile.
std::unique_ptr<PinnedFiles> pin_folder(const Folder& folder, const Manifest& manifest, bool with_logs);

/// Pins a backup, or a data folder that no daemon has open, and keeps daemons out. It changes nothing there.
std::unique_ptr<PinnedFiles> pin_resting_folder(const Location& location);

/// All the segments, in the order in which they lie in their files. Reading them so fetches no bytes twice.
Segments segments_by_place(const Manifest& manifest);

}  // namespace weft
