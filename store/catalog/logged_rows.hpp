#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "store/catalog/table_catalog.hpp"
#include "store/disk/bytes.hpp"

// A commit holds, for each batch, its rows by id, and ends with the catalog changes that they need.

namespace weft {

/// Follow the last row, so that any value can be loaded as a whole word.
constexpr size_t kRowsPaddingBytes = 8;

/// Appends one batch's rows to a commit. Values lose their zero bytes, which halves the log for next to no work.
class RowsWriter {
 public:
  explicit RowsWriter(ByteWriter& out) : out_(out), start_(out.size()) { out.fixed<uint64_t>(0); }

  /// Each row's values reach to the next one's, and the last's to the end of `values`. `sensors` are by slot.
  void add_rows(std::span<const Batch::Row> rows, std::span<const uint64_t> values, std::span<const SensorId> sensors);
  /// Ends the rows. Exactly `layouts` calls of `add_layout` follow.
  void end_rows(std::string_view strings, size_t layouts);
  void add_layout(TableId table, std::span<const Field> fields);

 private:
  ByteWriter& out_;
  size_t start_;
  Time time_ = 0;  ///< Of the last row.
};

struct LoggedLayout {
  TableId table;
  std::span<const Field> fields;  ///< Empty if no row uses it.
};

struct RowKey {
  Time time = 0;
  SensorId sensor{};
  uint32_t layout = 0;
};

/// Goes through one batch's rows. Throws Fault::Corrupt.
class RowCursor {
 public:
  RowCursor(std::string_view rows, std::span<const LoggedLayout> layouts)
      : at_(rows.data()), end_(at_ + rows.size() - std::min(rows.size(), kRowsPaddingBytes)), layouts_(layouts) {}

  /// Moves on to the next row, if there is one.
  [[gnu::always_inline]] bool next() {
    if (tags_ != nullptr) [[unlikely]] {
      visit_values([](size_t /*field*/, uint64_t /*bits*/) {});
    }
    if (at_ >= end_) return false;
    read_layout();
    read_key();
    return true;
  }
  /// Likewise after `read_values`, but it stays where it is unless a quick look shows the same layout to follow.
  [[gnu::always_inline]] bool next_alike() {
    if (at_ >= end_ || static_cast<uint8_t>(*at_) != layout_byte_) return false;
    ++at_;
    read_key();
    return true;
  }
  [[nodiscard]] const RowKey& key() const { return key_; }
  /// Gives the bits of each of the layout's fields. At most once for a row.
  [[gnu::always_inline]] void read_values(uint64_t* values) {
    visit_values([values](size_t field, uint64_t bits) { values[field] = bits; });
  }

 private:
  /// A word's 4-bit tag says which of its bytes are kept: 0 to 8 low ones, or for tags 9 to 15, 1 to 7 high ones.
  struct Trims {
    std::array<uint64_t, 16> masks;
    std::array<uint64_t, 16> factors;
    std::array<size_t, 16> bytes;
  };
  static const Trims kTrims;

  [[gnu::always_inline]] void read_layout() {
    ByteReader in({at_, end_});
    const uint64_t layout = in.varint();
    expect(layout < layouts_.size() && !layouts_[layout].fields.empty(), "a known layout");
    at_ = in.rest().data();
    key_.layout = layout;
    layout_byte_ = layout < 0x80 ? layout : UINT32_MAX;
    fields_ = layouts_[layout].fields.size();
    tag_bytes_ = (fields_ + 3) / 2;
  }

  [[gnu::always_inline]] void read_key() {
    tags_ = at_;
    expect(tag_bytes_ <= static_cast<size_t>(end_ - at_), "tags inside the commit");
    at_ += tag_bytes_;
    const size_t pair = static_cast<uint8_t>(*tags_);
    const uint64_t sensor = read_word(pair & 15U);
    expect(sensor <= INT32_MAX, "a sensor's id");
    key_.sensor = static_cast<SensorId>(sensor);
    key_.time = static_cast<Time>(static_cast<uint64_t>(key_.time) + unzigzag(read_word(pair >> 4U)));
  }

  [[gnu::always_inline]] uint64_t read_word(size_t tag) {
    expect(at_ <= end_, "values inside the commit");
    uint64_t word = 0;
    std::memcpy(&word, at_, sizeof word);
    at_ += kTrims.bytes[tag];
    return (word & kTrims.masks[tag]) * kTrims.factors[tag];
  }

  [[gnu::always_inline]] void visit_values(auto visit) {
    const char* tags = std::exchange(tags_, nullptr) + 1;
    size_t field = 0;
    for (; field + 1 < fields_; field += 2) {
      const size_t pair = static_cast<uint8_t>(*tags++);
      visit(field, read_word(pair & 15U));
      visit(field + 1, read_word(pair >> 4U));
    }
    if (field < fields_) visit(field, read_word(*tags & 15U));
  }

  const char* at_;
  const char* end_;  ///< Where the padding starts.
  std::span<const LoggedLayout> layouts_;
  RowKey key_;
  uint32_t layout_byte_ = UINT32_MAX;  ///< The layout's number, if one byte holds that.
  size_t fields_ = 0;
  size_t tag_bytes_ = 0;
  const char* tags_ = nullptr;  ///< Null once the row's values are read.
};

/// Reads batches back. It points into the commit, and is reused from batch to batch. Throws Fault::Corrupt.
class RowsReader {
 public:
  /// Moves on to the batch that `in` starts with.
  void read_batch(ByteReader& in);

  [[nodiscard]] std::span<const LoggedLayout> layouts() const { return layouts_; }
  /// The heap for `stored_text`.
  [[nodiscard]] std::string_view strings() const { return strings_; }
  [[nodiscard]] RowCursor rows() const { return {rows_, layouts_}; }

 private:
  std::string_view rows_;
  std::string_view strings_;
  std::vector<LoggedLayout> layouts_;
  std::vector<Field> fields_;
  std::vector<size_t> layout_ends_;
};

struct CommitParts {
  std::string_view batches;
  std::string_view catalog_changes;
};

void end_commit(std::string_view catalog_changes, ByteWriter& out);
CommitParts split_commit(std::string_view content);

}  // namespace weft
