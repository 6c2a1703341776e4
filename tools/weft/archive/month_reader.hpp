#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columnar/table_reader.hpp"
#include "tools/weft/archive/scratch_file.hpp"

namespace weft::archive {

/// Readings in the order of their sensors and times, one at a time. What it gives lasts until the next.
class Rows {
 public:
  using Key = std::pair<std::string_view, Time>;

  virtual ~Rows() = default;
  /// Moves to the first row, or the next. False at the end.
  virtual bool next() = 0;

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const Key& key() const { return key_; }
  /// One for each column, which may be null.
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 protected:
  std::vector<std::string> columns_;
  Key key_;
  std::vector<Value> values_;
};

/// Reads a Parquet file of Weft's, of the shape `rows` and the order `sensor`. Throws Fault::Invalid for any other.
class MonthReader final : public Rows {
 public:
  /// With no file, there are no rows.
  explicit MonthReader(ScratchFile* file);
  bool next() override;

 private:
  struct Source {
    size_t field;
    std::optional<size_t> overflow;
    bool has_literals = false;
  };

  ScratchFile* file_;
  std::unique_ptr<columnar::TableReader> table_;
  std::vector<Source> sources_;
  size_t row_ = 0;
  size_t rows_at_hand_ = 0;
  size_t steps_ = 0;
  std::string sensor_;
};

/// Whether two cells hold the same value. An integer among floats is written as a float.
bool is_same(const Value& first, const Value& second);

}  // namespace weft::archive
