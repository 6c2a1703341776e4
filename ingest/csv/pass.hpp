#pragma once

#include <optional>
#include <string>
#include <utility>

#include "ingest/csv/day_cache.hpp"
#include "ingest/csv/dialect.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/parser.hpp"
#include "ingest/text/counted_time.hpp"

namespace weft {

/// What each pass over a CSV file does: finds the header, unless an earlier one has, and splits the rows under it.
class CsvPass : public Parser {
 public:
  using Parser::Parser;

 protected:
  /// Called once, before the first row.
  virtual void start() = 0;
  /// Takes `row_`, whose text is `text`. Returns false, with a reason, to refuse it.
  virtual bool take_row(std::string_view text) = 0;

  bool parse(const char* stop) override;

  /// Finds the row's `time_text_`. Returns false if `time_` is already that: it is a plain count, or as the last row's.
  bool find_time() {
    time_text_ = trimmed(joined_cells(*row_, dialect_->header.time_places, ' ', time_room_));
    if (const auto counted =
            may_be_count_ && !time_text_.empty() ? counted_time_in(time_text_, options_.precision) : std::nullopt) {
      time_ = *counted;
      return false;
    }
    if (!std::exchange(may_be_count_, false) && time_text_ == last_time_text_) return false;
    last_time_text_ = time_text_;
    return true;
  }
  void read_time() { time_ = days_.read(dialect_->times, time_text_); }
  /// Empty if it has none.
  std::string_view row_sensor() {
    const std::string_view id = joined_cells(*row_, dialect_->columns.sensor_places, '/', sensor_room_);
    return id.empty() ? default_sensor().value_or("") : id;
  }
  /// Empty unless the file is narrow.
  [[nodiscard]] std::string_view row_column() const {
    return dialect_->columns.column_place ? row_->cell(*dialect_->columns.column_place) : "";
  }
  Time row_time(std::string_view sensor) { return is_local_ ? local_time_of(time_, sensor, row_column()) : time_.time; }

  CsvDialect* dialect_ = nullptr;
  std::optional<CsvRow> row_;
  std::string_view time_text_;
  TimeReading time_ = TimeReading::failed(TimeProblem::NotATime);

 private:
  bool go_to_data();

  bool may_be_count_ = false;  ///< Until a time is none.
  std::string last_time_text_;
  DayCache days_;
  bool is_local_ = false;
  std::string time_room_;
  std::string sensor_room_;
};

/// A pass that reads no values: it settles the dialect, and outlines each row for the check of duplicates.
std::unique_ptr<Parser> make_csv_outliner(const ParseJob& job);

}  // namespace weft
