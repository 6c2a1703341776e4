#pragma once

#include <cstdint>
#include <functional>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "store/model/batch.hpp"

namespace weft {

/// Keeps a file's readings, so that it need be parsed only once however often they are gone through.
class SavedBatches {
 public:
  /// All that grows with the file is in `memory`, and stays there.
  explicit SavedBatches(std::pmr::monotonic_buffer_resource& memory) : memory_(memory) {}

  void add(const Batch& batch);
  /// Throws Fault::Invalid if two rows give a cell different values.
  void refuse_duplicates() const;
  /// Gives the batches again.
  void replay(const std::function<void(Batch&)>& take) const;

 private:
  struct Name {
    uint32_t table;
    std::string_view text;
  };
  struct Saved {
    std::vector<TableName> tables;
    std::span<const Name> sensors;
    std::span<const Name> columns;
    std::span<const std::span<const Field>> layouts;
    std::span<const Batch::Row> rows;
    std::span<const uint64_t> values;
    std::string_view strings;
  };

  template <typename Item>
  std::span<const Item> keep(std::span<const Item> items);
  std::string_view keep(std::string_view text);
  std::span<const Name> keep_names(const Batch& batch, std::span<const Batch::Name> names);
  /// Fills `batch` anew, and leaves each row for `close_row` to end or abandon.
  static void restore(const Saved& saved, Batch& batch, auto close_row);

  std::pmr::memory_resource& memory_;
  std::vector<Saved> batches_;
};

}  // namespace weft
