#include "store/local/recovery.hpp"

#include <random>

#include <spdlog/spdlog.h>

#include "store/local/disk/sealed_file.hpp"
#include "store/local/flusher.hpp"
#include "store/local/log/log_reader.hpp"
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

/// The content of each of a file's two copies, where it is intact.
std::array<std::optional<std::string>, 2> read_copies(const Folder& folder, FileKind kind, uint64_t number) {
  std::array<std::optional<std::string>, 2> copies;
  std::string problems;
  for (const uint64_t copy : {0, 1}) {
    const FileName name{kind, number, copy};
    try {
      copies[copy] = unseal_file(name, read_file(folder, name));
    } catch (const Error& error) {
      if (error.fault() == Fault::Invalid) throw;
      problems += fmt::format("{}: {}; ", name.text(), error.what());
    }
  }
  if (!copies[0] && !copies[1])
    fail(Fault::Corrupt, "cannot open {}: {}restore a backup", folder.path().string(), problems);
  if (!problems.empty()) spdlog::error("{}using its other copy", problems);
  return copies;
}

void load_catalog(Contents& contents, const Manifest& manifest) {
  for (const uint64_t number : manifest.catalogs) {
    const auto copies = read_copies(contents.folder(), FileKind::Catalog, number);
    const std::string& changes = copies[0] ? *copies[0] : *copies[1];
    contents.catalog().apply(changes);
    if (copies[0] && copies[1]) continue;
    try_to("mend the catalog", [&] {
      const FileName name{FileKind::Catalog, number, copies[0] ? 1U : 0U};
      write_file(contents.folder(), name, seal_file(name, changes));
      contents.folder().sync();
    });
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
    const CommitParts parts = split_commit(content);
    contents.catalog().apply(parts.catalog_changes);
    replayed.catalog_changes.raw(parts.catalog_changes);
    vouch_for_rows(parts.batches, contents.catalog());
    contents.active()->add(parts.batches, contents.catalog());
    if (contents.active()->size_bytes() < memtable_limit_bytes(contents.budget()) || contents.frozen()) return;
    // The logs stay until the next whole flush. Replaying them again would only write the same cells again.
    contents.freeze({});
    try_to("flush", [&] { flush_frozen(contents); });
  };
  for (const LogDamage& damage : read_log(*file, contents.manifest()->store_id, number, replay))
    set_aside(folder, *file, number, damage);
  replayed.logs.emplace_back(number, file->size());
}

}  // namespace

Manifest open_manifest(Folder& folder, Time now) {
  const std::vector<FileName> names = folder.list();
  if (std::ranges::all_of(names, [](const FileName& name) { return name.kind == FileKind::NewManifest; })) {
    std::random_device random;
    Manifest manifest{.store_id = uint64_t{random()} << 32U | random(), .trusted_time = now};
    write_manifest(folder, manifest);
    return manifest;
  }
  const auto copies = read_copies(folder, FileKind::Manifest, 0);
  const auto sequence = [](const std::optional<std::string>& copy) {
    return copy ? ByteReader(*copy).varint() + 1 : 0;
  };
  Manifest manifest = decode_manifest(*copies[sequence(copies[1]) > sequence(copies[0]) ? 1 : 0], folder);
  for (const FileName& name : names) manifest.next_file = std::max(manifest.next_file, name.number + 1);

  // After a kill, the names that were just read may not be durable yet, and files are about to go on their word.
  try_to("sync the data folder", [&] { folder.sync(); });
  if (copies[0] != copies[1]) try_to("mend the manifest", [&] { write_manifest(folder, manifest); });
  return manifest;
}

Replayed recover(Contents& contents) {
  Folder& folder = contents.folder();
  const std::shared_ptr<const Manifest> manifest = contents.manifest();
  load_catalog(contents, *manifest);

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

  std::set<TableId> tables;
  for (const auto& table : contents.manifest()->tables) tables.insert(table.first);
  for (const auto& table : contents.active()->tables()) tables.insert(table->id());
  if (const auto frozen = contents.frozen()) {
    for (const auto& table : frozen->memtable->tables()) tables.insert(table->id());
  }
  for (const TableId table : tables) {
    if (!contents.catalog().find(table)) contents.retire(table);
  }
  return replayed;
}

}  // namespace weft
