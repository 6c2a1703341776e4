#include "store/local/write/recovery.hpp"

#include <random>

#include <spdlog/spdlog.h>

#include "store/disk/checked_file.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

/// After so many, a log that the disk will not read is taken to have a bad sector.
constexpr uint32_t kMostFailedStarts = 3;
/// Every power cut may leave one, so only the last few are kept.
constexpr size_t kMostDamagedFiles = 16;
constexpr size_t kMostLosses = 4;

/// Does something that the store can start without, and returns whether it worked.
template <typename Step>
bool try_to(std::string_view aim, Step step) {
  try {
    step();
  } catch (const Error& error) {
    spdlog::warn("could not {}: {}", aim, error.what());
    return false;
  }
  return true;
}

void restore_lost_names(std::string_view batches, Catalog& catalog) {
  RowsReader reader;
  std::vector<ColumnSet> columns;
  for (ByteReader in(batches); !in.at_end();) {
    reader.read_batch(in);
    columns.assign(reader.layouts().size(), {});
    for (size_t layout = 0; layout < columns.size(); ++layout) {
      for (const Field field : reader.layouts()[layout].fields) columns[layout].add(ColumnId{field.column()});
    }
    for (RowCursor rows = reader.rows(); rows.next();) {
      const RowKey& key = rows.key();
      catalog.restore_lost_names(reader.layouts()[key.layout].table, key.sensor, columns[key.layout]);
    }
  }
}

/// For a flushed log that a crash left behind.
void remove_unless_damaged(Folder& folder, uint64_t store_id, uint64_t log) {
  const FileName name{FileKind::Log, log};
  try_to("clear away a log", [&] {
    const auto damage = read_log(*folder.open(name), store_id, {log}, IfUnreadable::Skip, [](auto...) {});
    std::ranges::all_of(damage, &LogDamage::is_tail) && std::ranges::none_of(damage, &LogDamage::is_unreadable)
        ? folder.discard(name)
        : keep_whole_log(folder, log);
  });
}

}  // namespace

std::string_view replay_commit(std::string_view content, Catalog& catalog, Memtable& memtable) {
  const CommitParts parts = split_commit(content);
  catalog.apply(parts.catalog_changes);
  restore_lost_names(parts.batches, catalog);
  memtable.add(parts.batches, catalog);
  return parts.catalog_changes;
}

Manifest open_manifest(const std::shared_ptr<OpenFiles>& files, Time now) {
  Folder& folder = files->folder();
  const std::vector<FileName> names = folder.list();
  const auto holds_data = [](const FileName& name) {
    return name.kind != FileKind::NewManifest && name.kind != FileKind::Damaged && name.kind != FileKind::LogEnd &&
           name.kind != FileKind::Ballast;
  };
  if (std::ranges::none_of(names, holds_data)) {
    std::random_device random;
    Manifest manifest{.store_id = uint64_t{random()} << 32U | random(), .clock = RetentionClock::State::at(now)};
    write_manifest(folder, manifest_file(manifest).view());
    return manifest;
  }
  Manifest manifest = read_manifest(files);
  for (const FileName& name : names) manifest.next_file = std::max(manifest.next_file, name.number + 1);

  // After a kill, the names that were just read may not be durable yet, and files are about to go on their word.
  try_to("sync the data folder", [&] { folder.sync(); });
  return manifest;
}

void Recovery::load_catalog() {
  for (const auto manifest = state_.manifest(); const uint64_t number : manifest->catalogs) {
    const Copies copies = read_copies(folder_, FileKind::Catalog, number);
    const Copy& copy = intact_copy(copies);
    const uint32_t format =
        read_checked_file(copy.name, copy.bytes, [this](std::string_view part) { catalog_.apply(part); });
    replayed_.has_old_catalog = replayed_.has_old_catalog || format < kFormatVersion;
  }
  for (const auto& table : catalog_.tables()) Catalog::reuse_ids(*table);
}

std::vector<uint64_t> Recovery::clear_leftovers() {
  const std::shared_ptr<const Manifest> manifest = state_.manifest();
  const std::set<FileName> needed = manifest->files();
  const std::vector<FileName> names = folder_.list();
  std::vector<uint64_t> logs;
  size_t damaged_files = std::ranges::count(names, FileKind::Damaged, &FileName::kind);
  for (const FileName& name : names) {
    if (name.kind == FileKind::Log) {
      name.number >= manifest->flushed_to.log ? logs.push_back(name.number)
                                              : remove_unless_damaged(folder_, manifest->store_id, name.number);
    } else if (name.kind == FileKind::Damaged) {
      if (damaged_files-- > kMostDamagedFiles) folder_.discard(name);
    } else if (name.kind == FileKind::Catalog || name.kind == FileKind::Segments) {
      if (!needed.contains(name)) folder_.discard(name);
    }
  }
  for (const auto& entry : manifest->segment_files()) {
    for (const KeyOrder order : kKeyOrders) {
      if (std::ranges::binary_search(names, entry.second->name(order))) continue;
      entry.second->report_failure(order, 0, Error(Fault::Corrupt, "the file is missing"));
    }
  }
  return logs;
}

void Recovery::report_loss(std::string loss) {
  spdlog::critical("{}", loss);
  if (replayed_.losses.size() < kMostLosses) replayed_.losses.push_back(std::move(loss));
}

void Recovery::set_aside(const File& file, uint64_t log, const LogDamage& damage) {
  const std::string name = FileName{FileKind::Log, log}.text();
  const FileName aside{FileKind::Damaged, log, damage.is_unreadable ? 0 : damage.offset};
  if (damage.is_tail && !damage.is_unreadable && damage.offset >= log_end_.bytes_by_log[log]) {
    spdlog::warn("{} ends in {} bytes of a write that was cut short; they are kept in {}", name, damage.size_bytes,
                 aside.text());
  } else {
    report_loss(fmt::format(
        "{} is {} from byte {} for {} bytes, and the readings there are lost; the bytes are kept in {}", name,
        damage.is_unreadable ? "unreadable" : "corrupt", damage.offset, damage.size_bytes, aside.text()));
  }
  const auto copy = [&] {
    const auto kept = folder_.create(aside);
    std::string page;
    for (uint64_t done = 0; done < damage.size_bytes; done += page.size()) {
      page.resize(std::min<uint64_t>(damage.size_bytes - done, 256 * kKiB));
      file.read(damage.offset + done, page);
      folder_.append(*kept, page);
    }
  };
  if (damage.is_unreadable || !try_to("copy the damaged bytes", copy)) replayed_.damaged_logs.insert(log);
}

void Recovery::replay_log(uint64_t log, IfUnreadable if_unreadable) {
  const auto file = folder_.open({FileKind::Log, log});
  try_to("sync the log", [&] { folder_.sync(*file); });  // After a kill, its end may be in the page cache only.
  const LogOffset start = std::max(LogOffset{log}, state_.manifest()->flushed_to);
  intact_bytes_by_log_[log] = start.bytes;
  const auto replay = [&](std::string_view content, LogOffset end) {
    intact_bytes_by_log_[log] = end.bytes;
    replayed_.catalog_changes.raw(replay_commit(content, catalog_, *state_.active()));
    if (state_.active()->size_bytes() < memtable_bytes_ || state_.frozen()) return;
    replayed_.catalog_changes.raw(catalog_.unlogged());  // The stand-ins for lost names.
    state_.freeze({.catalog_changes = std::exchange(replayed_.catalog_changes, {}), .end = end, .is_replayed = true});
    try_to("flush", [&] { flusher_.wait(); });
  };
  for (const LogDamage& damage : read_log(*file, state_.manifest()->store_id, start, if_unreadable, replay))
    set_aside(*file, log, damage);
  replayed_.bytes_by_log[log] = file->size();
}

void Recovery::report_missing_ends() {
  for (const auto& [log, bytes] : log_end_.bytes_by_log) {
    const std::string name = FileName{FileKind::Log, log}.text();
    const auto found = replayed_.bytes_by_log.find(log);
    if (found == replayed_.bytes_by_log.end()) {
      if (bytes > 0) report_loss(fmt::format("{} is missing, and the readings in its {} bytes are lost", name, bytes));
    } else if (found->second < bytes) {
      report_loss(fmt::format("{} has been cut from {} to {} bytes, and the readings past that are lost", name, bytes,
                              found->second));
    }
  }
}

void Recovery::adopt_settings() {
  const std::shared_ptr<const Manifest> manifest = state_.manifest();
  for (const auto& [id, contents] : manifest->tables) {
    const std::shared_ptr<const StoredSettings>& stored = contents->settings;
    const auto table = catalog_.restore_lost_table(id, stored ? &stored->table : nullptr);
    if (table && stored) Catalog::set_settings(*table, {stored, &stored->settings});
  }
  for (const auto& table : catalog_.tables()) {
    // A table that is only in the log may come from format 1, which does not say when readings expire.
    if (!manifest->tables.contains(table->id()) || manifest->contents_of(table->id())->has_names_in_doubt ||
        !replayed_.losses.empty()) {
      Catalog::doubt(*table, table->sensors().ids());
    }
    Catalog::find_first_doubt(*table);
  }
}

Replayed Recovery::run(LogEndFile* log_end_file) && {
  const uint64_t first_log = state_.manifest()->flushed_to.log;
  std::erase_if(log_end_.bytes_by_log, [&](const auto& log) { return log.first < first_log; });
  load_catalog();
  if (log_end_file != nullptr) try_to("mend the manifest or the catalog", [&] { state_.mend_copies(); });

  // Should the log have lost a table's creation, its readings need not go to a stand-in.
  for (const auto manifest = state_.manifest(); const auto& [id, contents] : manifest->tables) {
    if (contents->settings && !catalog_.find(contents->settings->table))
      catalog_.restore_lost_table(id, &contents->settings->table);
  }
  const bool has_waited = log_end_file == nullptr || log_end_.failed_starts >= kMostFailedStarts;
  for (const uint64_t log : clear_leftovers()) {
    try {
      replay_log(log, has_waited ? IfUnreadable::Skip : IfUnreadable::Throw);
    } catch (const Error& error) {
      if (error.fault() != Fault::Unavailable) throw;
      if (!has_waited) {
        try_to("count the start", [&] { log_end_file->reset(log_end_.bytes_by_log, log_end_.failed_starts + 1); });
        fail(Fault::Unavailable, "{}; start again, and if this stops {} starts in a row Weft will go on without it",
             error.what(), kMostFailedStarts);
      }
      report_loss(fmt::format("{}, so the readings in it are lost", error.what()));
      replayed_.bytes_by_log[log] = log_end_.bytes_by_log[log];
      replayed_.damaged_logs.insert(log);
    }
  }
  report_missing_ends();
  adopt_settings();
  state_.retire_dropped();
  if (log_end_file != nullptr) try_to("note where the log ends", [&] { log_end_file->reset(intact_bytes_by_log_, 0); });
  return std::move(replayed_);
}

}  // namespace weft
