#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include "store/table_view.hpp"

namespace weft {

/// A table's sensors, numbered as they came. One thread, the writer, adds them; any may read.
class SensorNames {
 public:
  struct Sensor {
    const char* name;
    uint32_t name_bytes;
    uint32_t last_memtable;               ///< The number of the memtable that it last wrote to. The writer's own.
    std::atomic<uint64_t> first_columns;  ///< A bit for each of the columns 0 to 63.
  };

  SensorNames();

  SensorId add(std::string_view name);
  /// Takes no lock, so only the writer may call it.
  [[nodiscard]] std::optional<SensorId> find_as_writer(std::string_view name) const;
  /// For the writer too: goes by the hash alone, and starts fetching the name that `is_named` will compare.
  [[nodiscard]] SensorId guess(std::string_view name) const;
  [[nodiscard]] bool is_named(SensorId id, std::string_view text) const { return id < size() && name(id) == text; }
  [[nodiscard]] std::optional<SensorId> find(std::string_view name) const;

  [[nodiscard]] uint32_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] Sensor& at(SensorId id) const {
    const int shelf = std::bit_width(id + 1) - 1;
    return shelves_[shelf][id + 1 - (1U << shelf)];
  }
  [[nodiscard]] std::string_view name(SensorId id) const { return {at(id).name, at(id).name_bytes}; }

  /// At least the sensors that there were before the call, by their names' bytes.
  [[nodiscard]] std::shared_ptr<const std::vector<SensorId>> sorted() const;

 private:
  struct Key {
    uint32_t hash;
    SensorId id;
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
    const SensorNames* names;
  };

  std::array<std::unique_ptr<Sensor[]>, 32> shelves_;  ///< Each twice the last, so that no sensor ever moves.
  std::atomic<uint32_t> size_ = 0;
  std::vector<std::unique_ptr<char[]>> text_pages_;
  std::span<char> free_text_;
  mutable std::mutex keys_mutex_;
  boost::unordered_flat_set<Key, Hash, Equal> keys_;
  mutable std::mutex sorted_mutex_;
  mutable std::shared_ptr<const std::vector<SensorId>> sorted_;
};

}  // namespace weft
