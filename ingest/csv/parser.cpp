#include "ingest/parser.hpp"

#include <algorithm>
#include <ranges>

#include <boost/unordered/unordered_flat_map.hpp>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/csv/survey.hpp"
#include "ingest/text/number.hpp"

namespace weft {
namespace {

class CsvParser final : public Parser {
 public:
  using Parser::Parser;

 private:
  bool parse(const char* stop) override {
    table_ = &default_table();
    if (!dialect_ && !settle()) return last_;
    find_slots();
    while (at_ < stop) {
      const char* next = row_->split(at_, end_);
      if (next == end_ && !last_) return false;
      const bool fits = static_cast<size_t>(next - at_) <= options_.limits.record_bytes;
      if (!(fits ? add_row() : because_of_length())) refuse(line_);
      line_ += row_->lines();
      at_ = next;
    }
    return true;
  }

  bool settle() {
    const CsvTimes times(options_);
    auto header = CsvHeader::of(unread(), options_, times);
    if (!header) {
      if (last_) at_ = end_;
      return false;
    }
    auto columns = CsvColumns::of(*header, options_, default_sensor().has_value());
    dialect_ = {*std::move(header), std::move(columns), times};
    survey(*dialect_, end_, last_, options_);
    row_.emplace(dialect_->header.separator, options_.limits);
    at_ = dialect_->header.data;
    line_ = dialect_->header.data_line;
    for (const uint64_t line : dialect_->header.readings_above) {
      because(
          "the row looks like a reading, but is above the header on line {}; send that part as a file of its own, "
          "or remove it if it is a title",
          dialect_->header.line);
      refuse(line);
    }
    return true;
  }

  /// The header's names were checked when it was read.
  void find_slots() {
    if (std::exchange(slots_generation_, batch_->generation()) == batch_->generation()) return;
    const uint32_t table = names_->table_slot(*table_);
    slots_.clear();
    for (const auto& column : dialect_->columns.values) {
      slots_.push_back(options_.csv.wide ? batch_->add_sensor(table, column.name)
                                         : batch_->add_column(table, canonical_column(column.name)));
    }
    if (options_.csv.wide) wide_column_ = batch_->add_column(table, canonical_column(options_.column));
  }

  bool add_row() {
    if (row_->problem() == CsvRow::Problem::OpenQuote) {
      return *at_ == '#' ||
             because("a quote is not closed at the end of its cell; a quote within quotes is written twice");
    }
    if (row_->cells().empty() && row_->problem() == CsvRow::Problem::None) return true;
    const std::string_view text = trimmed(joined_cells(*row_, dialect_->header.time_places, ' ', time_room_));
    if (text != time_text_ || text.empty()) {
      time_ = dialect_->times.read(text);
      time_text_ = text;
    }
    if (!time_.ok()) return *at_ == '#' || (is_header() ? follow_header() : because_of_its_time(text));
    if (other_header_line_ != 0) return because_of_other_header();
    if (row_->cells().size() > dialect_->header.names.size() || row_->problem() != CsvRow::Problem::None) {
      return because("the row has more cells than the header's {}; a cell that holds the separator needs quotes",
                     dialect_->header.names.size());
    }
    return options_.csv.wide ? add_readings_of_each_sensor() : add_reading();
  }

  bool because_of_its_time(std::string_view text) {
    if (text.empty()) return because("the row has no time");
    if (time_.problem == TimeProblem::TooSmall && text.substr(0, text.find_first_of(".,")).size() == 5) {
      return because(
          "time {} is too small to tell its unit; add precision=s, or if it is a spreadsheet's count of days, "
          "format that column as dates and save again",
          Quoted{text});
    }
    return because_of_time(time_.problem, text);
  }

  /// Whether the row is a header, as where files were joined.
  [[nodiscard]] bool is_header() const {
    const size_t time_place = dialect_->header.time_places[0];
    const std::string& time_name = dialect_->header.names[time_place];
    if (time_name.empty()) return repeats_header();
    const auto is_number = [](std::string_view cell) { return number_in(cell).has_value(); };
    return row_->cell(time_place) == time_name ||
           (std::ranges::count(row_->cells(), time_name) > 0 && std::ranges::none_of(row_->cells(), is_number) &&
            row_->cells().size() >= dialect_->header.names.size());
  }

  [[nodiscard]] bool repeats_header() const {
    const auto is_named = [](std::string_view name) { return !name.empty(); };
    return std::ranges::equal(row_->cells() | std::views::transform(trimmed) | std::views::filter(is_named),
                              dialect_->header.names | std::views::filter(is_named));
  }

  bool follow_header() {
    other_header_line_ = repeats_header() ? 0 : line_;
    return other_header_line_ == 0 || because_of_other_header();
  }

  bool because_of_other_header() {
    return because("the header on line {} differs from the first; send that part as a file of its own",
                   other_header_line_);
  }

  bool add_reading() {
    const CsvColumns& columns = dialect_->columns;
    std::string_view id = joined_cells(*row_, columns.sensor_places, '/', sensor_room_);
    if (id.empty() && !default_sensor()) {
      return because("the row has no sensor; fill it in, or add sensor=ID for such rows");
    }
    if (id.empty()) id = *default_sensor();
    CachedMember* sensor = sensor_named(*table_, id);
    if (sensor == nullptr) return false;

    std::string_view narrow_name;
    if (columns.column_place) {
      narrow_name = row_->cell(*columns.column_place);
      CachedMember* column = names_->column(*table_, narrow_name);
      if (column == nullptr) return because_of_name();
      slots_[0] = names_->column_slot(*column);
    }
    const size_t count = columns.values_within(row_->cells().size());
    skipped_cells_ = slots_.size() - count;
    for (size_t i = 0; i < count; ++i) {
      Value value;
      if (!read_cell(columns.values[i], value) || !add_cell(slots_[i], value)) return false;
    }
    accept(names_->sensor_slot(*sensor), time_of(id, narrow_name), line_);
    return true;
  }

  bool add_readings_of_each_sensor() {
    const Time time = time_of({}, {});
    const size_t count = dialect_->columns.values_within(row_->cells().size());
    report_.skipped_cells += slots_.size() - count;
    for (size_t i = 0; i < count; ++i) {
      Value value;
      if (!read_cell(dialect_->columns.values[i], value) || !add_cell(wide_column_, value)) {
        refuse(line_);
      } else if (!batch_->open_fields().empty()) {
        accept(slots_[i], time, line_);
      }
      report_.skipped_cells += std::exchange(skipped_cells_, 0);
    }
    return true;
  }

  bool read_cell(const CsvColumns::Values& column, Value& value) {
    const std::string_view cell = row_->cell(column.place);
    if (cell.empty()) return true;
    double number = 0;
    if (!read_all_short_decimal(cell, column.point, number)) return read_other_cell(cell, column.point, value);
    value = Value::of_float(number);
    return true;
  }

  bool read_other_cell(std::string_view cell, char point, Value& value) {
    if (const auto number = csv_number(cell, point)) {
      value = *number;
      return true;
    }
    if (!is_utf8(cell)) return because("{} is not UTF-8; {}", Quoted{cell}, kCharsetAdvice);
    value = csv_word(cell);
    const bool commas_are_text = dialect_->header.separator == ',' && point == '.';
    if (commas_are_text || !csv_number(cell, other_point(point))) return true;
    return (!options_.missing.empty() && is_missing(value)) ||
           because("{} does not have its column's decimal {}; mend it, or check decimal", Quoted{cell},
                   point == '.' ? "point" : "comma");
  }

  /// The row's time. Of two that a local clock showed alike, the one that carries on from the series' previous row.
  Time time_of(std::string_view sensor, std::string_view column) {
    if (!is_local_) return time_.time;
    const Time first = time_.time;
    const Time second = shifted(first, time_.repeat_seconds * kSecond);
    const auto [entry, is_new] = series_.try_emplace(hash_text(column, hash_text(sensor)), Series{first});
    Series& series = entry->second;
    if (first == second && first != series.time) series.falls = first < series.time;
    if (is_new) return first;
    series.time = series.falls ? (second < series.time ? second : first) : (first > series.time ? first : second);
    return series.time;
  }

  struct Series {
    Time time;           ///< Of its last row.
    bool falls = false;  ///< Whether its rows come newest first.
  };

  std::optional<CsvDialect> dialect_;
  std::optional<CsvRow> row_;
  CachedTable* table_ = nullptr;
  std::vector<uint32_t> slots_;  ///< Of each column of values: its column, or in a wide file its sensor.
  uint32_t wide_column_ = 0;
  uint64_t slots_generation_ = 0;
  uint64_t other_header_line_ = 0;  ///< Unless 0, the rows now are under a header that is not the first one.
  std::string time_text_;
  TimeReading time_;
  std::string time_room_;
  std::string sensor_room_;
  bool is_local_ = options_.zone != cctz::time_zone();
  boost::unordered_flat_map<uint64_t, Series> series_;
};

}  // namespace

std::unique_ptr<Parser> make_csv_parser(const ParseJob& job) { return std::make_unique<CsvParser>(job); }

}  // namespace weft
