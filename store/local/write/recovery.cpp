#include "store/local/write/recovery.hpp"

#include <random>

#include <spdlog/spdlog.h>

#include "store/disk/log_reader.hpp"
#include "store/disk/sealed_file.hpp"
#include "store/local/write/flusher.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

/// Does something that the store can start without.
template <typename Step>
void try_to(std::string_view aim, Step step) {
  try {
    step();
  } catch (const Error& error) {
    spdlog::warn("could not {}: {}", aim, error.what());
  }
}

void vouch_for_rows(std::string_view batches, Catalog& catalog) {
  RowsReader reader;
  std::vector<ColumnSet> columns;
  for (ByteReader in(batches); !in.at_end();) {
    reader.read_batch(in);
    columns.assign(reader.layouts().size(), {});
    for (size_t layout = 0; layout < columns.size(); ++layout) {
      for (const Field field : reader.layouts()[layout].fields) columns[layout].add(field.column());
    }
    reader.for_each_row([&](const RowsWriter::Key& key, std::string_view /*values*/) {
      catalog.vouch_for(reader.layouts()[key.layout].table, key.sensor, columns[key.layout]);
    });
  }
}

void set_aside(Folder& folder, const File& log, uint64_t number, const LogDamage& damage) {
  const FileName aside{FileKind::Damaged, number, damage.offset};
  if (damage.is_tail) {
    spdlog::warn("{} ends in {} bytes of a write that was cut short; they are kept in {}",
                 FileName{FileKind::Log, number}.text(), damage.size_bytes, aside.text());
  } else {
    spdlog::critical(
        "{} is corrupt from byte {} for {} bytes, and the readings there are lost; the bytes are kept in {}",
        FileName{FileKind::Log, number}.text(), damage.offset, damage.size_bytes, aside.text());
  }
  try_to("keep the damaged bytes", [&] {
    const auto file = folder.create(aside);
    std::string page;
    for (uint64_t done = 0; done < damage.size_bytes; done += page.size()) {
      page.resize(std::min<uint64_t>(damage.size_bytes - done, 256 * kKiB));
      log.read(damage.offset + done, page);
      folder.append(*file, page);
    }
  });
}

void replay_log(Contents& contents, uint64_t number, Replayed& replayed) {
  Folder& folder = contents.folder();
  const auto file = folder.open({FileKind::Log, number});
  try_to("sync the log", [&] { folder.sync(*file); });  // After a kill, its end may be in the page cache only.
  const auto replay = [&](std::string_view content) {
    replayed.catalog_changes.raw(replay_commit(content, contents.catalog(), *contents.active()));
    if (contents.active()->size_bytes() < memtable_limit_bytes(contents.budget()) || contents.frozen()) return;
    // The logs stay until the next whole flush. Replaying them again would only write the same cells again.
    contents.freeze({});
    FlushMemory memory;
    try_to("flush", [&] { flush_frozen(contents, memory); });
  };
  for (const LogDamage& damage : read_log(*file, contents.manifest()->store_id, number, replay))
    set_aside(folder, *file, number, damage);
  replayed.logs.emplace_back(number, file->size());
}

}  // namespace

std::string_view replay_commit(std::string_view content, Catalog& catalog, Memtable& memtable) {
  const CommitParts parts = split_commit(content);
  catalog.apply(parts.catalog_changes);
  vouch_for_rows(parts.batches, catalog);
  memtable.add(parts.batches, catalog);
  return parts.catalog_changes;
}

Manifest open_manifest(Folder& folder, Time now) {
  const std::vector<FileName> names = folder.list();
  if (std::ranges::all_of(names, [](const FileName& name) { return name.kind == FileKind::NewManifest; })) {
    std::random_device random;
    Manifest manifest{.store_id = uint64_t{random()} << 32U | random(), .trusted_time = now};
    write_manifest(folder, manifest);
    return manifest;
  }
  Manifest manifest = read_manifest(folder);
  for (const FileName& name : names) manifest.next_file = std::max(manifest.next_file, name.number + 1);

  // After a kill, the names that were just read may not be durable yet, and files are about to go on their word.
  try_to("sync the data folder", [&] { folder.sync(); });
  return manifest;
}

Replayed recover(Contents& contents) {
  Folder& folder = contents.folder();
  const std::shared_ptr<const Manifest> manifest = contents.manifest();
  for (const uint64_t number : manifest->catalogs) {
    contents.catalog().apply(content_of(read_copies(folder, FileKind::Catalog, number)));
  }
  mend_copies(folder, *manifest);

  const std::set<FileName> needed = manifest->files();
  std::vector<uint64_t> logs;
  for (const FileName& name : folder.list()) {
    if (name.kind == FileKind::Log && name.number >= manifest->first_log) {
      logs.push_back(name.number);
    } else if (name.kind != FileKind::Manifest && !needed.contains(name)) {
      folder.discard(name);
    }
  }
  Replayed replayed;
  for (const uint64_t log : logs) replay_log(contents, log, replayed);
  contents.retire_dropped();
  return replayed;
}

}  // namespace weft
