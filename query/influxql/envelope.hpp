#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "query/influxql/rows/results.hpp"
#include "query/output/time_text.hpp"

namespace weft::influxql {

/// Writes InfluxDB's JSON or CSV around rows as they come. A series with no rows is left out.
/// The caller may take the text away between any two calls.
class Envelope {
 public:
  /// With `chunk_rows`, each series of JSON, and each so many of its rows, is a whole document on a line of its own.
  Envelope(bool is_csv, std::optional<uint64_t> chunk_rows)
      : is_csv_(is_csv), chunk_rows_(is_csv ? std::nullopt : chunk_rows) {}

  [[nodiscard]] bool is_csv() const { return is_csv_; }
  void begin_statement(std::string& out, size_t id, TimeStyle times);
  /// `heading` must live until the series' last row has been added.
  void begin_series(const SeriesHeading& heading);
  /// Adds the series' rows until `out` is about `enough` bytes long, and returns whether they ended.
  bool add_rows(std::string& out, Results& results, size_t enough);
  /// CSV has no place for an error.
  void end_statement(std::string& out, std::optional<std::string_view> error = std::nullopt);
  /// After at least one statement.
  void finish(std::string& out) const;

 private:
  void open_result(std::string& out) const;
  void open_series(std::string& out);
  void open_csv_series(std::string& out);
  /// Writes a few thousand bytes of `rows_`, which may start and end inside a row.
  template <bool kCsv>
  void write_cells(std::string& out);

  bool is_csv_;
  std::optional<uint64_t> chunk_rows_;
  size_t statement_ = 0;
  TimeWriter times_;
  const SeriesHeading* heading_ = nullptr;
  uint64_t rows_begun_ = 0;   ///< Since the series was opened.
  bool series_open_ = false;  ///< Whether any series of this statement has been.
  std::string row_start_;     ///< In CSV, the series' name and tags. Empty until any has been opened.
  Buffer<char> text_;

  const Rows* rows_ = nullptr;
  uint32_t row_ = 0;
  size_t column_ = 0;
  std::vector<uint32_t> cells_;  ///< The next of each column.
};

}  // namespace weft::influxql
