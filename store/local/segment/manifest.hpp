#pragma once

#include <map>
#include <optional>
#include <set>

#include "store/disk/folder.hpp"
#include "store/local/segment/segment.hpp"
#include "store/view/tombstone.hpp"

namespace weft {

/// Whether the segment may still hold cells that the tombstone hides.
inline bool reaches(const Tombstone& tombstone, const Segment& segment) {
  return segment.generation <= tombstone.generation && segment.deletes_applied < tombstone.sequence &&
         tombstone.times.overlaps(segment.times);
}

struct TableContents {
  Segments segments;  ///< By ascending generation.
  Tombstones tombstones;
  uint64_t deletes = 0;  ///< The sequence of its last tombstone.
};

/// Everything that the data folder holds, apart from the log. Replacing it is the only way that anything changes.
struct Manifest {
  uint64_t store_id = 0;  ///< Random.
  uint64_t sequence = 0;  ///< Of this manifest.
  uint64_t next_file = 1;
  uint64_t first_log = 0;          ///< Logs with lower numbers are flushed.
  uint64_t generation = 0;         ///< Of the last flush.
  Time trusted_time = 0;           ///< For the retention clock.
  std::vector<uint64_t> catalogs;  ///< Files of catalog changes, in the order in which they apply.
  std::map<TableId, TableContents> tables;

  /// The catalog and segment files that it names.
  [[nodiscard]] std::set<FileName> files() const;
};

std::string encode_manifest(const Manifest& manifest);
/// Opens the segment files, too. Throws Fault::Corrupt.
Manifest decode_manifest(std::string_view content, const Folder& folder);

/// Which store an encoded manifest is of, and how late.
struct ManifestStamp {
  uint64_t sequence;
  uint64_t store_id;
};
ManifestStamp stamp_of(std::string_view content);

bool has_manifest(const Folder& folder);
/// The newer intact copy. Throws if the folder is of a newer format or both are damaged.
Manifest read_manifest(const Folder& folder);
/// Writes anew any copy of `manifest`, which is the folder's, or of its catalog, that is damaged or behind.
/// It logs a failure instead of throwing.
void mend_copies(Folder& folder, const Manifest& manifest);

/// Replaces both copies, durably. The files that it names must be durable already.
void write_manifest(Folder& folder, const Manifest& manifest);

}  // namespace weft
