#pragma once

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

  void add_row(uint32_t layout, SensorId sensor, Time time, std::span<const uint64_t> values);
  /// Ends the rows. Exactly `layouts` calls of `add_layout` follow.
  void end_rows(std::string_view strings, size_t layouts);
  void add_layout(TableId table, std::span<const Field> fields);

  struct Key {
    Time time;
    SensorId sensor;
    uint32_t layout;
  };

 private:
  ByteWriter& out_;
  size_t start_;
  Time time_ = 0;  ///< Of the last row.
};

/// Reads them back. It points into the commit, and is reused from batch to batch. Throws Fault::Corrupt.
class RowsReader {
 public:
  struct Layout {
    TableId table;
    std::span<const Field> fields;  ///< Empty if no row uses it.
  };

  /// Moves on to the batch that `in` starts with.
  void read_batch(ByteReader& in);

  [[nodiscard]] std::span<const Layout> layouts() const { return layouts_; }
  /// The heap for `stored_text`.
  [[nodiscard]] std::string_view strings() const { return strings_; }

  /// Calls `visit(key, values)`, where `values` are the bits of the layout's fields.
  template <typename Visit>
  void for_each_row(Visit visit) {
    RowsWriter::Key key{};
    for (ByteReader in(rows_); in.rest().size() > kRowsPaddingBytes;) {
      const std::string_view values = read_row(in, key);
      visit(key, values);
    }
  }

 private:
  /// `key` comes in as the last row's.
  std::string_view read_row(ByteReader& in, RowsWriter::Key& key);

  std::vector<uint64_t> values_;
  std::string_view rows_;
  std::string_view strings_;
  std::vector<Layout> layouts_;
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
