#include "ingest/csv/survey.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr std::array kOrders{DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst};

/// A cell to show in a message.
struct Example {
  uint64_t line = 0;
  std::string text;

  explicit operator bool() const { return line != 0; }
  void note(uint64_t at_line, std::string_view cell) {
    if (line == 0) *this = {at_line, std::string(cell)};
  }
};

/// The time_format of `text`, a date of three numbers that ends in its year. `day_and_month` is "dm" or "md".
std::string format_that_fits(std::string_view text, std::string_view day_and_month) {
  const bool has_noon = text.find_first_of("Mm") != std::string_view::npos;
  const char year = WrittenDate::at_start_of(text).value_or(WrittenDate{}).has_short_year ? 'y' : 'Y';
  const std::string codes = fmt::format("{}{}{}MSf", day_and_month, year, has_noon ? 'I' : 'H');
  std::string format;
  for (size_t numbers = 0; !text.empty();) {
    if (numbers > 3 && std::string_view("+-Z").find(text[0]) != std::string_view::npos) return format + "%z";
    if (is_digit(text[0]) && numbers < codes.size()) {
      format += {'%', codes[numbers++]};
      text.remove_prefix(std::ranges::find_if_not(text, is_digit) - text.begin());
    } else if (text.find_first_of("Mm") == 1 && text[0] != ' ') {
      format += "%p";
      text.remove_prefix(2);
    } else {
      format += text[0] >= ' ' && text[0] <= '~' ? text[0] : '?';  // It goes into a message, unquoted.
      text.remove_prefix(1);
    }
  }
  return format;
}

/// Rules out orders of day, month and year.
class OrderSurvey {
 public:
  void see(std::string_view time, uint64_t line) {
    if (!last_date_.empty() && time.starts_with(last_date_)) return;
    const auto date = WrittenDate::at_start_of(time);
    if (!date) return;
    last_date_ = time.substr(0, time.size() - date->clock.size());
    const auto is_real = [&](DateOrder order) { return date->in(order).has_value(); };
    if (date->order || std::ranges::none_of(kOrders, is_real)) return;
    for (const DateOrder order : kOrders) {
      if (!is_real(order)) against_[static_cast<size_t>(order)].note(line, time);
    }
    if (date->parts[0] != date->parts[1]) telling_.note(line, time);
    if (first_) {
      const auto changed = [&](size_t part) { return date->parts[part] != last_parts_[part] ? 1 : 0; };
      last_part_changes_ += changed(2) - std::max(changed(0), changed(1));
    }
    first_.note(line, time);
    last_parts_ = date->parts;
  }

  void settle(CsvTimes& times, bool whole) const {
    if (!first_) return;
    const auto& [not_day_first, not_month_first, not_year_first] = against_;
    if (not_day_first && not_month_first && not_year_first) {
      fail(Fault::Invalid,
           "the dates disagree on day and month: {} on line {}, but {} on line {}; mend them, or give time_format",
           Quoted{not_day_first.text}, not_day_first.line, Quoted{not_month_first.text}, not_month_first.line);
    }
    if (not_day_first && not_month_first) return times.assume(DateOrder::YearFirst);
    // A short year may come first, unless the other parts change more often, as a year's would not.
    const bool may_be_year_first = !not_year_first && last_part_changes_ >= 0;
    if (!may_be_year_first && (not_day_first || not_month_first || (whole && !telling_))) {
      return times.assume(not_day_first ? DateOrder::MonthFirst : DateOrder::DayFirst);
    }
    const Example& shown = telling_ ? telling_ : first_;
    fail(Fault::Invalid,
         "line {}: the file does not show which is the day and which the month in {}; say so with time_format, such as "
         "{} or {}",
         shown.line, Quoted{shown.text}, format_that_fits(shown.text, "dm"), format_that_fits(shown.text, "md"));
  }

 private:
  std::string last_date_;
  std::array<Example, kOrders.size()> against_;
  Example first_;
  Example telling_;  ///< A date whose day and month differ.
  std::array<int, 3> last_parts_{};
  int64_t last_part_changes_ = 0;  ///< Less the changes of the other parts.
};

/// Finds each column's decimal mark in its first number that reads only one way.
class PointSurvey {
 public:
  explicit PointSurvey(std::span<CsvColumns::Values> columns)
      : columns_(columns), points_(columns.size()), doubts_(columns.size()) {}

  void see(const CsvRow& row, size_t columns, uint64_t line) {
    for (size_t column = 0; column < columns; ++column) {
      if (points_[column] != 0) continue;
      const std::string_view cell = row.cell(columns_[column].place);
      if (std::ranges::none_of(cell, [](char byte) { return byte == '.' || byte == ','; })) continue;
      if (doubts_[column] && is_plainly_doubtful(cell)) continue;
      const bool with_point = csv_number(cell, '.').has_value();
      const bool with_comma = csv_number(cell, ',').has_value();
      if (with_point && with_comma) doubts_[column].note(line, cell);
      if (with_point != with_comma) points_[column] = with_point ? '.' : ',';
    }
  }

  void settle(char separator) const {
    const bool any_point = std::ranges::count(points_, '.') > 0;
    // Between commas, and beside decimal points, "1,2" is text.
    const bool any_comma = std::ranges::count(points_, ',') > 0 && !(separator == ',' && any_point);
    for (size_t column = 0; column < columns_.size(); ++column) {
      const Example& doubt = doubts_[column];
      const bool is_usual = !any_comma && separator != ';' && doubt.text.find('.') != std::string::npos;
      if (points_[column] == 0 && doubt && any_point == any_comma && !is_usual) {
        fail(Fault::Invalid,
             "line {}: the mark in {} could be for decimals or for thousands; say which marks decimals with "
             "decimal=point or decimal=comma",
             doubt.line, Quoted{doubt.text});
      }
      columns_[column].point =
          any_comma && points_[column] != '.' && (points_[column] == ',' || !any_point) ? ',' : '.';
    }
  }

 private:
  /// Like `12.345`: a quick test for files that are full of those.
  static bool is_plainly_doubtful(std::string_view cell) {
    if (cell.starts_with('-')) cell.remove_prefix(1);
    const char* start = cell.data();
    const unsigned whole = leading_digits(start).count;
    return whole - 1 < 3 && cell.size() == whole + 4 && cell[0] != '0' && leading_digits(start + whole + 1).count == 3;
  }

  std::span<CsvColumns::Values> columns_;
  std::vector<char> points_;  ///< 0 while not known.
  std::vector<Example> doubts_;
};

/// Compares the rows of a fair sample of keys, so that a file of any size costs the same memory.
class ClashSurvey {
 public:
  ClashSurvey(const CsvDialect& dialect, const char* end, const WriteOptions& options)
      : dialect_(dialect),
        times_(dialect.times),
        is_local_(options.zone != cctz::time_zone()),
        end_(end),
        earlier_(dialect.header.separator, options.limits),
        sample_mask_(std::bit_ceil<size_t>((end - dialect.header.data) / kSampleBytes + 1) - 1) {}

  void see(const CsvRow& row, const char* start, std::string_view time, uint64_t line) {
    uint64_t key = hash_text(time);
    for (const size_t place : dialect_.columns.sensor_places) key = hash_text(row.cell(place), key);
    if (dialect_.columns.column_place) key = hash_text(row.cell(*dialect_.columns.column_place), key);
    if ((key & sample_mask_) != 0 || starts_.size() >= kMaxKeys || !is_one_moment(time)) return;
    ++rows_;
    const auto [entry, is_new] = starts_.try_emplace(key, start);
    if (is_new) return;
    earlier_.split(std::exchange(entry->second, start), end_);
    const auto differs = [&](const CsvColumns::Values& column) {
      const std::string_view before = earlier_.cell(column.place);
      const std::string_view now = row.cell(column.place);
      return before != now && !csv_word(before).is_null() && !csv_word(now).is_null();
    };
    const CsvColumns& columns = dialect_.columns;
    const auto present = std::span(columns.values).first(columns.values_within(row.cells().size()));
    if (std::ranges::none_of(present, differs)) return;
    ++clashes_;
    first_.note(line, time);
  }

  void settle() const {
    // A clash takes two rows, so a third of the rows clashing involves most of them.
    if (clashes_ < 2 || clashes_ * (clashes_ < 10 ? 2 : 3) < rows_) return;
    fail(
        Fault::Invalid,
        "most rows would overwrite each other with different values, as line {} does at {}; name the column that tells "
        "them apart with sensor_key or column_key, or the whole time with time_key",
        first_.line, Quoted{first_.text});
  }

 private:
  /// The order of day and month is not known yet, so either is tried.
  bool is_one_moment(std::string_view time) {
    bool is_time = false;
    for (const DateOrder order : kOrders) {
      times_.assume(order);
      const TimeReading reading = times_.read(time);
      if (reading.repeat_seconds != 0) return false;
      is_time = is_time || reading.ok();
      if (is_time && !is_local_) break;
    }
    return is_time;
  }

  static constexpr size_t kSampleBytes = 512 * kKiB;
  static constexpr size_t kMaxKeys = 200'000;

  const CsvDialect& dialect_;
  CsvTimes times_;
  bool is_local_;
  const char* end_;
  CsvRow earlier_;
  uint64_t sample_mask_;
  boost::unordered_flat_map<uint64_t, const char*> starts_;
  uint64_t rows_ = 0;
  uint64_t clashes_ = 0;
  Example first_;
};

}  // namespace

void survey(CsvDialect& dialect, const char* end, bool whole, const WriteOptions& options) {
  const CsvHeader& header = dialect.header;
  const bool seeks_point = !options.csv.decimal && (header.separator != ',' || find_byte(header.data, end, '"') != end);
  OrderSurvey orders;
  PointSurvey points(dialect.columns.values);
  ClashSurvey clashes(dialect, end, options);
  CsvRow row(header.separator, options.limits);
  std::string room;
  uint64_t line = header.data_line;
  for (const char* at = header.data; at < end; line += row.lines()) {
    const char* start = std::exchange(at, row.split(at, end));
    if (row.cells().empty() || row.problem() != CsvRow::Problem::None || (at == end && !whole)) continue;
    const std::string_view time = trimmed(joined_cells(row, header.time_places, ' ', room));
    if (!dialect.times.has_format()) orders.see(time, line);
    if (seeks_point) points.see(row, dialect.columns.values_within(row.cells().size()), line);
    clashes.see(row, start, time, line);
  }
  orders.settle(dialect.times, whole);
  points.settle(header.separator);
  for (auto& column : dialect.columns.values) column.point = options.csv.decimal.value_or(column.point);
  clashes.settle();
}

}  // namespace weft
