#pragma once

#include <map>
#include <optional>
#include <set>

#include "store/disk/log_writer.hpp"
#include "store/local/segment/segment.hpp"
#include "store/view/clock.hpp"
#include "store/view/tombstone.hpp"

namespace weft {

/// Whether the segment may still hold cells that the tombstone hides.
inline bool reaches(const Tombstone& tombstone, const Segment& segment) {
  return segment.generation <= tombstone.generation && segment.deletes_applied < tombstone.sequence &&
         tombstone.times.overlaps(segment.times);
}

/// Settings can erase readings, so they are kept twice from the start, and never in the log alone.
struct StoredSettings {
  TableName table;  ///< In case the log has lost it.
  TableSettings settings;
};

/// A rename whose cells have moved, and whose attributes or unit the log may not have moved yet.
struct UnfinishedRename {
  /// The numbers are stored on disk.
  enum class Kind : uint8_t { Sensor = 1, Column = 2, ColumnOfSomeSensors = 3 };

  Kind kind;
  std::string from;
  std::string to;
};

struct TableContents {
  Segments segments;  ///< By ascending generation.
  Tombstones tombstones;
  /// The sequence of its last tombstone. It also moves on whenever cached cells may be stale for another reason.
  uint64_t deletes = 0;
  std::shared_ptr<const StoredSettings> settings;  ///< If null, the catalog's hold.
  /// The catalog may not know yet which of its sensors a delete or a setting has emptied.
  bool has_names_in_doubt = false;
  std::optional<UnfinishedRename> rename;

  [[nodiscard]] bool has_tombstone_over(const Segment& segment) const {
    return std::ranges::any_of(tombstones, [&](const auto& tombstone) { return reaches(*tombstone, segment); });
  }
  /// Adds a tombstone for the generations up to the given one.
  void add(Tombstone tombstone, uint64_t generation);
};

/// Everything that the data folder holds, apart from the log. Replacing it is the only way that anything changes.
struct Manifest {
  uint32_t format = kFormatVersion;  ///< That it was read in.
  uint64_t store_id = 0;             ///< Random.
  uint64_t sequence = 0;             ///< Of this manifest.
  uint64_t next_file = 1;
  LogOffset flushed_to;     ///< All commits before this are flushed.
  uint64_t generation = 0;  ///< Of the last flush.
  RetentionClock::State clock;
  std::vector<uint64_t> catalogs;  ///< Files of catalog changes, in the order in which they apply.
  /// Manifests share the tables in which they do not differ, and a snapshot holds only its own.
  std::map<TableId, std::shared_ptr<const TableContents>> tables;

  [[nodiscard]] std::vector<TableId> table_ids() const;
  /// Empty for a table that it does not list.
  [[nodiscard]] std::shared_ptr<const TableContents> contents_of(TableId table) const;
  /// Puts a copy in the place of a table's contents, and returns it.
  TableContents& change(TableId table);
  /// By number.
  [[nodiscard]] std::map<uint64_t, std::shared_ptr<const SegmentFiles>> segment_files() const;
  /// The catalog and segment files that it names.
  [[nodiscard]] std::set<FileName> files() const;
};

/// The bytes of either copy, in today's format.
ByteWriter manifest_file(const Manifest& manifest);
/// Of any format that this build knows. Throws as `read_checked_file` does.
Manifest parse_manifest_file(std::string_view bytes, const std::shared_ptr<OpenFiles>& files);

bool has_manifest(const Folder& folder);
/// The newer intact copy. Throws if the folder is of a newer format or neither can be read.
Manifest read_manifest(const std::shared_ptr<OpenFiles>& files);
/// Replaces both copies, durably. The files that they name must be durable already.
void write_manifest(Folder& folder, std::string_view bytes);

}  // namespace weft
