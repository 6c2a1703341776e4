#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include "store/model/ids.hpp"

namespace weft {

/// The names of a table's sensors, or of its columns, by id. It only grows: names are forgotten by copying the rest to
/// a new one, where their ids are gaps. One thread, the writer, adds names; any may read them.
template <CatalogId Id>
class NameTable {
 public:
  NameTable();

  // For the writer.
  /// `id` has no name yet.
  void add(Id id, std::string_view name);
  /// The lowest id that may be given to a new name.
  [[nodiscard]] Id next_id();
  /// Makes gaps of the ids below `limit` that have no name, and holds all gaps back from `next_id`.
  void hold_gaps_below(uint32_t limit);
  /// Lets `next_id` give out the gaps.
  void release_gaps();
  /// Takes no lock.
  [[nodiscard]] std::optional<Id> find_as_writer(std::string_view name) const;
  /// Goes by the hash alone, and starts fetching the name that `is_named` will compare.
  [[nodiscard]] Id guess(std::string_view name) const;
  [[nodiscard]] bool is_named(Id id, std::string_view text) const { return has(id) && name(id) == text; }
  [[nodiscard]] size_t size_bytes() const;

  // For any thread.
  [[nodiscard]] std::optional<Id> find(std::string_view name) const;
  [[nodiscard]] bool has(Id id) const { return number_of(id) < id_limit() && at(number_of(id)).name != nullptr; }
  [[nodiscard]] std::string_view name(Id id) const { return {at(number_of(id)).name, at(number_of(id)).name_bytes}; }
  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }
  /// All ids are below this.
  [[nodiscard]] uint32_t id_limit() const { return id_limit_.load(std::memory_order_acquire); }
  /// The id that was added after `earlier` others.
  [[nodiscard]] Id added_after(uint32_t earlier) const { return at(earlier).added; }
  /// At least the ids that there were before the call, ascending.
  [[nodiscard]] std::vector<Id> ids() const;
  /// The same, by their names' bytes.
  [[nodiscard]] std::shared_ptr<const std::vector<Id>> sorted() const;

 private:
  struct Entry {
    const char* name;  ///< Null in a gap.
    uint32_t name_bytes;
    Id added;  ///< For `added_after`. It has nothing to do with this entry's name.
  };
  struct Free {
    void operator()(Entry* shelf) const { std::free(shelf); }
  };
  struct Key {
    uint32_t hash;
    Id id;
  };
  struct Probe {
    uint32_t hash;
    std::string_view name;
  };
  struct HashAlone {
    uint32_t hash;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& key) const { return key.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Key& left, const Key& right) const { return left.id == right.id; }
    bool operator()(HashAlone probe, const Key& key) const { return probe.hash == key.hash; }
    bool operator()(const Probe& probe, const Key& key) const {
      return probe.hash == key.hash && probe.name == names->name(key.id);
    }
    const NameTable* names;
  };

  [[nodiscard]] Entry& at(uint32_t number) const {
    const int shelf = std::bit_width(number + 1) - 1;
    return shelves_[shelf].get()[number + 1 - (1U << shelf)];
  }
  void extend(uint32_t limit);

  std::array<std::unique_ptr<Entry, Free>, 32> shelves_;  ///< Each twice the last, so that no entry ever moves.
  std::atomic<uint32_t> size_ = 0;
  std::atomic<uint32_t> id_limit_ = 0;
  uint32_t next_id_ = 0;  ///< No lower id may be given out.
  std::vector<std::unique_ptr<char[]>> text_pages_;
  std::span<char> free_text_;
  size_t text_bytes_ = 0;
  mutable std::mutex keys_mutex_;
  boost::unordered_flat_set<Key, Hash, Equal> keys_;
  mutable std::mutex sorted_mutex_;
  mutable std::shared_ptr<const std::vector<Id>> sorted_;
};

extern template class NameTable<SensorId>;
extern template class NameTable<ColumnId>;

}  // namespace weft
