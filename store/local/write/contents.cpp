#include "store/local/write/contents.hpp"

namespace weft {

Contents::Contents(Folder& folder, Manifest manifest, MemoryBudget& budget, const std::shared_ptr<Clock>& clock)
    : folder_(folder),
      budget_(budget),
      clock_(clock),
      retention_clock_(clock, manifest.trusted_time),
      catalog_(budget.catalog),
      indexes_(budget.caches),
      newest_(budget.caches),
      slabs_(memtable_limit_bytes(budget)),
      next_file_(manifest.next_file),
      manifest_(std::make_shared<Manifest>(std::move(manifest))),
      active_(std::make_shared<Memtable>(budget.memtables, slabs_)) {}

std::shared_ptr<const Manifest> Contents::manifest() const {
  const std::lock_guard guard(mutex_);
  return manifest_;
}

std::shared_ptr<Memtable> Contents::active() const {
  const std::lock_guard guard(mutex_);
  return active_;
}

std::shared_ptr<const Frozen> Contents::frozen() const {
  const std::lock_guard guard(mutex_);
  return frozen_;
}

Snapshot Contents::snapshot(std::shared_ptr<const TableCatalog> table) const {
  static const TableContents nothing;
  Snapshot snapshot{std::move(table)};
  {
    const std::lock_guard guard(mutex_);
    const auto found = manifest_->tables.find(snapshot.table->id());
    snapshot.contents = {manifest_, found == manifest_->tables.end() ? &nothing : &found->second};
    snapshot.generation = manifest_->generation;
    if (frozen_) snapshot.unflushed.push_back({frozen_->memtable});
    snapshot.unflushed.push_back({active_});
  }
  for (Snapshot::Unflushed& part : snapshot.unflushed) part.extent = part.memtable->extent(snapshot.table->id());
  return snapshot;
}

std::shared_ptr<LocalView> Contents::view(Snapshot snapshot) {
  return std::make_shared<LocalView>(std::move(snapshot), ScanMeans{indexes_, budget_.queries}, newest_,
                                     retention_now());
}

void Contents::freeze(Frozen frozen) {
  const std::lock_guard guard(mutex_);
  require(!frozen_, "one memtable is frozen at a time");
  frozen.memtable = std::exchange(active_, std::make_shared<Memtable>(budget_.memtables, slabs_));
  frozen_ = std::make_shared<Frozen>(std::move(frozen));
}

void Contents::publish(const std::function<void(Manifest&)>& edit) { replace_manifest(edit, false); }

void Contents::publish_flush(const std::function<void(Manifest&)>& edit) { replace_manifest(edit, true); }

void Contents::save_trusted_time() {
  if (retention_clock_.trusted() > shifted(manifest()->trusted_time, kMinute)) publish([](Manifest&) {});
}

void Contents::retire_dropped() {
  const std::lock_guard guard(publishing_);
  std::set<TableId> tables;
  for (const auto& table : manifest()->tables) tables.insert(table.first);
  for (const auto& table : active()->tables()) tables.insert(table->id());
  if (const auto flushing = frozen()) {
    for (const auto& table : flushing->memtable->tables()) tables.insert(table->id());
  }
  for (const TableId table : tables) {
    if (!catalog_.find(table)) retired_.insert(table);
  }
}

void Contents::while_unchanged(const std::function<void(const Manifest&)>& use) {
  const std::lock_guard guard(publishing_);
  use(*manifest());
}

void Contents::replace_manifest(const std::function<void(Manifest&)>& edit, bool ends_flush) {
  const std::lock_guard publishing(publishing_);
  const std::shared_ptr<const Manifest> before = manifest();
  const auto after = std::make_shared<Manifest>(*before);
  edit(*after);
  std::set<FileName> needless = after->files();
  needless.merge(before->files());

  ++after->sequence;
  after->next_file = next_file_;
  after->trusted_time = retention_clock_.trusted();
  std::erase_if(after->tables, [this](const auto& table) { return retired_.contains(table.first); });
  for (auto& entry : after->tables) {
    TableContents& table = entry.second;
    std::ranges::stable_sort(table.segments, {}, &Segment::generation);
    std::erase_if(table.tombstones, [&](const auto& tombstone) {
      return std::ranges::none_of(table.segments, [&](const auto& segment) { return reaches(*tombstone, *segment); });
    });
  }
  write_manifest(folder_, *after);

  std::shared_ptr<const Frozen> flushed;
  {
    const std::lock_guard guard(mutex_);
    manifest_ = after;
    if (ends_flush) flushed = std::exchange(frozen_, nullptr);
  }
  for (const FileName& name : after->files()) needless.erase(name);
  for (const FileName& name : needless) folder_.discard(name);
}

}  // namespace weft
