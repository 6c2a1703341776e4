#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "query/influxql/results.hpp"
#include "query/output/time_text.hpp"
#include "store/model/buffer.hpp"

namespace weft::influxql {

/// Writes InfluxDB's JSON around rows as they come. A series with no rows is left out.
/// The caller may take the text away between any two calls.
class Envelope {
 public:
  /// With `chunk_rows`, each series, and each so many of its rows, is a whole document on a line of its own.
  explicit Envelope(std::optional<uint64_t> chunk_rows) : chunk_rows_(chunk_rows) {}

  void begin_statement(std::string& out, size_t id, const TimeStyle& times);
  /// `heading` must live until the series' last row has been added.
  void begin_series(const SeriesHeading& heading);
  /// Adds the series' rows until `out` is about `enough` bytes long, and returns whether they ended.
  bool add_rows(std::string& out, Results& results, size_t enough);
  void end_statement(std::string& out, std::optional<std::string_view> error = std::nullopt);
  /// After at least one statement.
  void finish(std::string& out) const;

 private:
  void open_result(std::string& out) const;
  void open_series(std::string& out);
  char* room_for(size_t bytes);
  void begin_row(const Row& row);
  /// Writes the next of `unwritten_`: all of a usual row, but not of one that is larger than a piece should be.
  void write_values();
  void hand_over(std::string& out);

  std::optional<uint64_t> chunk_rows_;
  size_t statement_ = 0;
  TimeWriter times_;
  const SeriesHeading* heading_ = nullptr;
  uint64_t rows_ = 0;         ///< In the JSON of the current series.
  bool series_open_ = false;  ///< Whether the JSON of any series of this statement awaits its end.
  Buffer<char> text_;         ///< Starts with the rows that are not yet handed over.
  size_t text_size_ = 0;
  std::span<const Value> unwritten_;  ///< Of the current row.
};

}  // namespace weft::influxql
