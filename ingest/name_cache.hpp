#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>

#include <boost/unordered/unordered_flat_set.hpp>

#include "ingest/key_rules.hpp"
#include "ingest/text/expected_text.hpp"
#include "ingest/text/text.hpp"
#include "store/model/batch.hpp"

namespace weft {

/// What the cache finds an entry by: bytes as they arrive, within another entry.
struct CacheKey {
  const void* owner;
  std::string_view text;
  uint64_t hash;

  static CacheKey of(const void* owner, std::string_view text) {
    return {owner, text, hash_text(text, reinterpret_cast<uintptr_t>(owner))};
  }
};

struct LineField;
struct JsonKey;

/// A valid and canonical name, with its slot in the batch that last used it.
struct CachedName {
  std::string_view name;
  uint64_t epoch = 0;
  uint32_t slot = 0;
};

struct CachedTable : CachedName {
  CacheKey key;
  LineField* first_field = nullptr;
  JsonKey* json_root = nullptr;
};

/// A sensor or a column.
struct CachedMember : CachedName {
  CacheKey key;
  CachedTable* table = nullptr;
  CachedMember* successor = nullptr;  ///< The one of its kind that was asked for after it, the last time.
};

/// A field's key in line protocol.
struct LineField : CachedMember {
  LineField* next = nullptr;  ///< What followed it lately.
  ExpectedText expected;
};

/// A path in JSON documents.
struct JsonKey {
  CacheKey key;
  std::string_view path;
  JsonKey* parent = nullptr;
  JsonKey* first_child = nullptr;  ///< These two are what came lately.
  JsonKey* next = nullptr;
  bool is_element = false;  ///< Of an array.
  ExpectedText expected;

  uint64_t rules_epoch = 0;  ///< The rest holds under these rules.
  KeyClaim claim;
  bool kept = false;
  bool numeric = false;
  bool dates_an_element = false;
  CachedMember* column = nullptr;  ///< Found on first use.
};

/// One thread's memory of the names that it has parsed, so that a known one is neither checked nor unescaped again,
/// and takes one slot in a batch. Entries last until the next `prepare`.
class NameCache {
 public:
  template <typename Entry>
  class Entries {
   public:
    [[nodiscard]] Entry* find(const CacheKey& key) const {
      const auto found = set_.find(key);
      return found == set_.end() ? nullptr : *found;
    }

   private:
    friend NameCache;
    struct ByKey {
      using is_transparent = void;
      using is_avalanching = void;
      static CacheKey key(const CacheKey& key) { return key; }
      static CacheKey key(const Entry* entry) { return entry->key; }
      size_t operator()(const auto& one) const { return key(one).hash; }
      bool operator()(const auto& left, const auto& right) const {
        return key(left).owner == key(right).owner && key(left).text == key(right).text;
      }
    };
    boost::unordered_flat_set<Entry*, ByKey, ByKey> set_;
  };

  static NameCache& of_this_thread();

  /// Makes slots refer to `batch`, and forgets everything if the cache has outgrown its bound.
  void prepare(Batch& batch, const WriteOptions& options);
  /// A number that changes whenever `keys` differ from those of the last call.
  uint64_t rules_epoch(const KeyOptions& keys);

  /// These return null for a name that is not allowed, and `problem` then says why.
  CachedTable* table(std::string_view name);
  CachedMember* sensor(CachedTable& table, std::string_view id);
  CachedMember* column(CachedTable& table, std::string_view name);
  /// Remembers line protocol's `measurement,tags`, which `series` did not have.
  CachedMember* add_series(const CacheKey& key, CachedTable& table, std::string_view id);
  LineField* add_field(const CacheKey& key, CachedTable& table, std::string_view name);
  [[nodiscard]] std::string problem() const;

  /// `path` is left unchecked until it names a column.
  JsonKey& add_json_key(const CacheKey& key, std::string_view path);

  [[nodiscard]] const Entries<CachedMember>& series() const { return sensors_; }
  [[nodiscard]] const Entries<LineField>& fields() const { return fields_; }
  [[nodiscard]] const Entries<JsonKey>& json_keys() const { return json_keys_; }

  uint32_t sensor_slot(CachedMember& sensor) {
    if (sensor.epoch != epoch_) assign(sensor, batch_->add_sensor(table_slot(*sensor.table), sensor.name));
    return sensor.slot;
  }
  uint32_t column_slot(CachedMember& column) {
    if (column.epoch != epoch_) [[unlikely]] {
      assign(column, batch_->add_column(table_slot(*column.table), column.name));
    }
    return column.slot;
  }
  uint32_t table_slot(CachedTable& table);

 private:
  void assign(CachedName& name, uint32_t slot) const {
    name.slot = slot;
    name.epoch = epoch_;
  }
  template <typename Entry>
  Entry& add(Entries<Entry>& entries, const CacheKey& key);
  template <typename Entry>
  Entry* add_column(Entries<Entry>& entries, const CacheKey& key, CachedTable& table, std::string_view name);
  /// A lasting copy of `text`, which shares the bytes of `lasting` if that ends with it.
  std::string_view keep(std::string_view text, std::string_view lasting = {});
  bool allows(std::string_view kind, std::string_view name, size_t max_bytes);

  std::pmr::monotonic_buffer_resource arena_;
  size_t size_bytes_ = 0;
  Entries<CachedTable> tables_;
  Entries<CachedMember> sensors_;
  Entries<CachedMember> columns_;
  Entries<LineField> fields_;
  Entries<JsonKey> json_keys_;

  CachedMember* last_sensor_ = nullptr;
  CachedMember* last_column_ = nullptr;

  Batch* batch_ = nullptr;
  uint64_t batch_generation_ = 0;
  std::string space_;
  uint64_t epoch_ = 0;
  size_t name_bytes_ = 0;
  size_t id_bytes_ = 0;
  KeyOptions rules_;
  uint64_t rules_epoch_ = 1;

  std::string_view refused_kind_;
  std::string refused_name_;
  size_t refused_limit_bytes_ = 0;
};

}  // namespace weft
