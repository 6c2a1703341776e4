#include "ingest/name_cache.hpp"

namespace weft {
namespace {

/// Holds some 30,000 sensors of five tags each.
constexpr size_t kCacheBytes = 6 * kMiB;

/// Names come in much the same order each time, and then one comparison finds the next. Otherwise `find` does.
template <typename Find>
CachedMember* find_after(CachedMember*& last, const CachedTable& table, std::string_view text, Find find) {
  CachedMember* found = last == nullptr ? nullptr : last->successor;
  if (found == nullptr || found->key.owner != &table || found->key.text != text) {
    found = find(CacheKey::of(&table, text));
    if (last != nullptr) last->successor = found;
  }
  return last = found;
}

}  // namespace

NameCache& NameCache::of_this_thread() {
  thread_local NameCache cache;
  return cache;
}

void NameCache::prepare(Batch& batch, const WriteOptions& options) {
  if (size_bytes_ > kCacheBytes || name_bytes_ != options.limits.name_bytes || id_bytes_ != options.limits.id_bytes) {
    tables_.set_.clear();
    sensors_.set_.clear();
    columns_.set_.clear();
    fields_.set_.clear();
    json_keys_.set_.clear();
    last_sensor_ = last_column_ = nullptr;
    arena_.release();
    size_bytes_ = 0;
    name_bytes_ = options.limits.name_bytes;
    id_bytes_ = options.limits.id_bytes;
  }
  batch_ = &batch;
  if (batch.generation() == batch_generation_ && options.table.space == space_) return;
  batch_generation_ = batch.generation();
  space_ = options.table.space;
  ++epoch_;
}

uint64_t NameCache::rules_epoch(const KeyOptions& keys) {
  if (keys != rules_) {
    rules_ = keys;
    ++rules_epoch_;
  }
  return rules_epoch_;
}

template <typename Entry>
Entry& NameCache::add(Entries<Entry>& entries, const CacheKey& key) {
  static_assert(std::is_trivially_destructible_v<Entry>);
  auto* entry = new (arena_.allocate(sizeof(Entry), alignof(Entry))) Entry();
  size_bytes_ += sizeof(Entry);
  entry->key = {key.owner, keep(key.text), key.hash};
  entries.set_.insert(entry);
  return *entry;
}

template <typename Entry>
Entry* NameCache::add_column(Entries<Entry>& entries, const CacheKey& key, CachedTable& table, std::string_view name) {
  if (!allows("column name", name, name_bytes_)) return nullptr;
  Entry& column = add(entries, key);
  column.name = keep(canonical_column(name), column.key.text);
  column.table = &table;
  return &column;
}

std::string_view NameCache::keep(std::string_view text, std::string_view lasting) {
  if (text.empty()) return "";
  if (lasting.ends_with(text)) return lasting.substr(lasting.size() - text.size());
  auto* copy = static_cast<char*>(arena_.allocate(text.size(), 1));
  size_bytes_ += text.size();
  return {copy, text.copy(copy, text.size())};
}

bool NameCache::allows(std::string_view kind, std::string_view name, size_t max_bytes) {
  if (!name.empty() && !name_problem(name, max_bytes)) return true;
  refused_kind_ = kind;
  refused_name_ = name.substr(0, max_bytes + 1);
  refused_limit_bytes_ = max_bytes;
  return false;
}

std::string NameCache::problem() const {
  if (refused_name_.empty()) return fmt::format("a {} is empty", refused_kind_);
  return fmt::format("{} {} {}", refused_kind_, Quoted{refused_name_},
                     *name_problem(refused_name_, refused_limit_bytes_));
}

CachedTable* NameCache::table(std::string_view name) {
  const auto key = CacheKey::of(nullptr, name);
  if (CachedTable* known = tables_.find(key)) return known;
  if (!allows("table name", name, name_bytes_)) return nullptr;
  CachedTable& table = add(tables_, key);
  table.name = table.key.text;
  return &table;
}

CachedMember* NameCache::sensor(CachedTable& table, std::string_view id) {
  return find_after(last_sensor_, table, id, [&](const CacheKey& key) {
    CachedMember* known = sensors_.find(key);
    return known != nullptr ? known : add_series(key, table, id);
  });
}

CachedMember* NameCache::column(CachedTable& table, std::string_view name) {
  return find_after(last_column_, table, name, [&](const CacheKey& key) {
    CachedMember* known = columns_.find(key);
    return known != nullptr ? known : add_column(columns_, key, table, name);
  });
}

CachedMember* NameCache::add_series(const CacheKey& key, CachedTable& table, std::string_view id) {
  if (!id.empty() && !allows("sensor id", id, id_bytes_)) return nullptr;
  CachedMember& sensor = add(sensors_, key);
  sensor.name = keep(id, sensor.key.text);
  sensor.table = &table;
  return &sensor;
}

LineField* NameCache::add_field(const CacheKey& key, CachedTable& table, std::string_view name) {
  LineField* field = add_column(fields_, key, table, name);
  if (field != nullptr) field->expected = ExpectedText(field->key.text, '=');
  return field;
}

JsonKey& NameCache::add_json_key(const CacheKey& key, std::string_view path) {
  JsonKey& added = add(json_keys_, key);
  added.path = keep(path, added.key.text);
  return added;
}

uint32_t NameCache::table_slot(CachedTable& table) {
  if (table.epoch != epoch_) assign(table, batch_->add_table({space_, std::string(table.name)}));
  return table.slot;
}

}  // namespace weft
