#include "store/local/state/store_state.hpp"

#include <spdlog/spdlog.h>

#include "store/disk/checked_file.hpp"

namespace weft {

StoreState::StoreState(Folder& folder, Manifest manifest, const Catalog& catalog, RetentionClock& clock,
                       DiskReserve& reserve, ReaderHolds& holds,
                       std::function<std::shared_ptr<Memtable>()> new_memtable)
    : folder_(folder),
      catalog_(catalog),
      clock_(clock),
      reserve_(reserve),
      holds_(holds),
      new_memtable_(std::move(new_memtable)),
      next_file_(manifest.next_file),
      last_sequence_(manifest.sequence),
      manifest_(std::make_shared<Manifest>(std::move(manifest))),
      active_(new_memtable_()) {
  reserve_.note_manifest_bytes(manifest_file(*manifest_).size());
}

std::shared_ptr<const Manifest> StoreState::manifest() const {
  const std::lock_guard guard(mutex_);
  return manifest_;
}

std::shared_ptr<Memtable> StoreState::active() const {
  const std::lock_guard guard(mutex_);
  return active_;
}

std::shared_ptr<const Frozen> StoreState::frozen() const {
  const std::lock_guard guard(mutex_);
  return frozen_;
}

Snapshot StoreState::snapshot(const TableName& table) const {
  while (true) {
    if (std::optional<Snapshot> taken = snapshot(catalog_.get(table)->id())) return std::move(*taken);
  }
}

std::optional<Snapshot> StoreState::snapshot(TableId table) const {
  // Names come before their cells and go after them, so the catalog is looked at last, and again if one has gone.
  while (true) {
    const uint64_t removals = catalog_.removals();
    std::unique_lock lock(mutex_);
    auto contents = manifest_->contents_of(table);
    const uint64_t generation = manifest_->generation;
    std::vector<Snapshot::Unflushed> unflushed;
    if (frozen_) unflushed.push_back({frozen_->memtable});
    unflushed.push_back({active_});
    // Under the lock no memtable can be flushed, let alone taken back. Waiting for the writer has to be outside it.
    std::vector<std::shared_lock<std::shared_mutex>> held;
    for (const Snapshot::Unflushed& part : unflushed) held.push_back(part.memtable->hold());
    lock.unlock();
    for (Snapshot::Unflushed& part : unflushed) part.extent = part.memtable->extent(table);
    held.clear();
    for (Snapshot::Unflushed& part : unflushed) {
      if (part.extent.rows == 0) part.memtable.reset();
    }

    std::shared_ptr<const TableCatalog> names = catalog_.find(table);
    if (!names) return std::nullopt;
    Snapshot taken{{std::move(names)}, std::move(contents), generation, std::move(unflushed)};
    if (catalog_.removals() == removals) return taken;
  }
}

void StoreState::freeze(Frozen frozen) {
  const std::lock_guard guard(mutex_);
  require(!frozen_, "one memtable is frozen at a time");
  frozen.memtable = std::exchange(active_, new_memtable_());
  frozen_ = std::make_shared<Frozen>(std::move(frozen));
}

void StoreState::publish(const Edit& edit) {
  const std::lock_guard guard(publishing_);
  replace_manifest(edit, Occasion::Plain);
}

void StoreState::publish_flush(const Edit& edit) {
  const std::lock_guard guard(publishing_);
  replace_manifest(edit, Occasion::Flush);
}

void StoreState::publish_clock_set_back(const Edit& edit) {
  const std::lock_guard guard(publishing_);
  replace_manifest(edit, Occasion::ClockSetBack);
}

void StoreState::upgrade() {
  if (manifest()->format < kFormatVersion) publish([](Manifest&) {});
}

void StoreState::mend_copies() {
  const std::lock_guard guard(publishing_);
  const auto is_damaged = [](const Copy& copy) {
    if (copy.problem) spdlog::error("{}: {}; writing it anew", copy.name.text(), copy.problem->what());
    return copy.problem.has_value();
  };
  const Copies own = read_copies(folder_, FileKind::Manifest, 0);
  if (std::ranges::count_if(own, is_damaged) > 0 || own[0].bytes != own[1].bytes) {
    replace_manifest([](Manifest&) {}, Occasion::Plain);
  }
  for (const auto current = manifest(); const uint64_t number : current->catalogs) {
    const Copies copies = read_copies(folder_, FileKind::Catalog, number);
    // Should a power cut lose the new copy's name, the next start mends it again.
    for (const Copy& copy : copies) {
      if (is_damaged(copy)) write_file(folder_, copy.name, intact_copy(copies).bytes);
    }
  }
}

void StoreState::retire_dropped() {
  const std::lock_guard guard(publishing_);
  logged_tables_ = {{}, catalog_.table_id_limit()};
  for (const auto& table : catalog_.tables()) logged_tables_.living.insert(table->id());
}

void StoreState::while_unchanged(const std::function<void(const Manifest&)>& use) {
  const std::lock_guard guard(publishing_);
  use(*manifest());
}

void StoreState::tidy(const Manifest& before, Manifest& after) const {
  std::erase_if(after.tables, [this](const auto& table) {
    return number_of(table.first) < logged_tables_.id_limit && !logged_tables_.living.contains(table.first);
  });
  for (const auto& [id, contents] : after.tables) {
    if (contents == before.contents_of(id)) continue;
    TableContents& table = after.change(id);
    std::ranges::stable_sort(table.segments, {}, &Segment::generation);
    std::erase_if(table.tombstones, [&](const auto& tombstone) {
      return std::ranges::none_of(table.segments, [&](const auto& segment) { return reaches(*tombstone, *segment); });
    });
  }
}

void StoreState::replace_manifest(const Edit& edit, Occasion occasion) {
  const std::shared_ptr<const Manifest> before = manifest();
  const auto after = std::make_shared<Manifest>(*before);
  edit(*after);
  auto needless = after->segment_files();  // A flush may have brought nothing but a dropped table.
  needless.merge(before->segment_files());
  tidy(*before, *after);

  after->format = kFormatVersion;
  after->sequence = ++last_sequence_;
  after->next_file = next_file_;
  after->clock = clock_.state();
  if (occasion == Occasion::ClockSetBack) after->clock.reached = std::min(after->clock.trusted, after->clock.system);
  const ByteWriter bytes = manifest_file(*after);
  reserve_.note_manifest_bytes(bytes.size());
  reserve_.with(DiskReserve::ForManifest, [&] { write_manifest(folder_, bytes.view()); });

  std::shared_ptr<const Frozen> flushed;
  {
    const std::lock_guard guard(mutex_);
    manifest_ = after;
    if (occasion == Occasion::Flush) flushed = std::exchange(frozen_, nullptr);
    if (occasion == Occasion::ClockSetBack) clock_.go_back(after->clock.reached);
  }
  if (flushed) holds_.add(flushed->memtable);
  for (const auto& kept : after->segment_files()) needless.erase(kept.first);
  for (const auto& files : needless) holds_.add(files.second);
  for (const uint64_t number : before->catalogs) {
    if (std::ranges::count(after->catalogs, number) > 0) continue;
    for (const uint64_t copy : {0, 1}) folder_.discard({FileKind::Catalog, number, copy});
  }
}

}  // namespace weft
