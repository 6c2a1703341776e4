#include "ingest/parser.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "ingest/annotated/schema.hpp"
#include "ingest/csv/cells.hpp"
#include "ingest/csv/day_cache.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/line/tag_set.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// A file is tables, each of annotations, a header and rows.
class AnnotatedCsvParser final : public Parser {
 public:
  using Parser::Parser;

 private:
  bool parse(const char* stop) override {
    sensor_ = nullptr;
    while (at_ < stop) {
      const char* next = split_row();
      if (next == end_ && !last_) return false;
      const bool fits = static_cast<size_t>(next - at_) <= options_.limits.record_bytes;
      if (!(fits ? take_row() : because_of_length())) refuse(line_);
      line_ += row_.lines();
      at_ = next;
    }
    return true;
  }

  const char* split_row() {
    annotation_ = *at_ == '#' ? annotation_at(unread()) : "";
    if (is_first_table_ && !options_.csv.separator) follow_separator();
    return row_.split(at_ + annotation_.size(), end_);
  }

  [[nodiscard]] bool is_separator_line() const { return is_first_table_ && unread().starts_with("sep="); }

  void follow_separator() {
    const char mark = is_separator_line() ? at_[4] : annotation_.empty() ? '\0' : at_[annotation_.size()];
    if (mark == ';' || mark == '\t') row_ = CsvRow(mark, options_.limits);
  }

  bool take_row() {
    const bool is_comment = annotation_.empty() && (*at_ == '#' || is_separator_line());
    if (is_comment) return true;
    if (row_.problem() != CsvRow::Problem::None) return because("a quote is not closed, or the row has too many cells");
    if (annotation_.empty() && row_.cells().empty()) return true;
    if (!annotation_.empty() || !has_header_ || is_flux_header(row_.cells())) {
      take_heading();
      return true;
    }
    if (!problem_.empty()) return because("{}", problem_);
    if (schema_.is_error) return because("InfluxDB cut the result short with the error {}", Quoted{row_.cell(1)});
    return add_reading();
  }

  /// What is wrong with a later table costs only its own rows.
  void take_heading() {
    if (has_header_) problem_.clear();
    if (has_header_ && !annotation_.empty()) annotations_ = {};
    has_header_ = annotation_.empty();
    try {
      has_header_ ? start_table() : annotations_.add(annotation_, row_.cells());
    } catch (const Error& error) {
      if (is_first_table_) fail(Fault::Invalid, "line {}: {}", line_, error.what());
      if (problem_.empty()) problem_ = fmt::format("its table cannot be read, as of line {}: {}", line_, error.what());
    }
    if (has_header_) is_first_table_ = false;
  }

  void start_table() {
    schema_ = annotations_.schema_under(row_.cells(), options_);
    times_.emplace(options_, schema_.zone, time_context().now);
    days_ = {};
    tag_values_.resize(schema_.tags.size());
    sensor_ = nullptr;
  }

  /// With the spaces that end it, which Flux does not put in quotes.
  [[nodiscard]] std::string_view text_in(const AnnotatedColumn& column) const {
    const std::string_view cell = row_.cell(column.place);
    if (cell.empty()) return column.default_text;
    const char* end = cell.data() + cell.size();
    while (*end == ' ') ++end;
    return {cell.data(), end};
  }

  bool add_reading() {
    if (row_.cells().size() > schema_.width) {
      return because("the row has more cells than the header's {}; a cell that holds the separator needs quotes",
                     schema_.width);
    }
    const std::string_view time_text = trimmed(text_in(*schema_.time));
    if (time_text.empty()) return because("the row has no time");
    const TimeReading time = days_.read(*times_, time_text);
    if (!time.ok()) return because_of_time(time.problem, time_text);
    if (!is_of_last_series() && !find_sensor()) return false;

    const std::string_view name = schema_.field_name ? text_in(*schema_.field_name) : "";
    if (schema_.field_name) {
      if (name.empty()) return because("the row has no _field");
      const auto column = column_of(name, options_.keys);
      if (column && !add_field(*column, *schema_.field_value)) return false;
    }
    for (const AnnotatedColumn& field : schema_.fields) {
      if (!add_field(field.label, field)) return false;
    }
    const bool is_local = schema_.zone != cctz::time_zone();
    accept(names_->sensor_slot(*sensor_), is_local ? local_time_of(time, sensor_->name, name) : time.time, line_);
    return true;
  }

  [[nodiscard]] std::string_view measurement() const {
    return schema_.measurement ? text_in(*schema_.measurement) : "";
  }

  [[nodiscard]] bool is_of_last_series() const {
    return sensor_ != nullptr && measurement() == measurement_ &&
           std::ranges::equal(schema_.tags, tag_values_, {}, [&](const AnnotatedColumn& tag) { return text_in(tag); });
  }

  bool find_sensor() {
    sensor_ = nullptr;
    measurement_ = measurement();
    tags_.clear();
    for (size_t i = 0; i < schema_.tags.size(); ++i) {
      tag_values_[i] = text_in(schema_.tags[i]);
      tags_.add(schema_.tags[i].label, tag_values_[i]);
    }
    CachedTable* table = measurement_.empty() ? &default_table() : names_->table(measurement_);
    if (table == nullptr) return because_of_name();
    const std::string_view id = tags_.sensor();
    sensor_ = sensor_named(*table, id.empty() ? default_sensor().value_or("") : id);
    return sensor_ != nullptr;
  }

  bool add_field(std::string_view name, const AnnotatedColumn& column) {
    const std::string_view text = text_in(column);
    const std::optional<Value> value = column.value_of(text);
    if (!value)
      return because("field {} is {}, which is not a {}", Quoted{name}, Quoted{text}, Quoted{column.datatype});
    if (!value->text.empty() && !is_utf8(text)) return because("{} is not UTF-8; {}", Quoted{text}, kCharsetAdvice);
    return add_cell(*sensor_->table, name, *value);
  }

  CsvRow row_{options_.csv.separator.value_or(','), options_.limits};
  std::string_view annotation_;  ///< The row's, if it is one.
  Annotations annotations_;
  bool has_header_ = false;
  bool is_first_table_ = true;  ///< Until its header is read.
  std::string problem_;         ///< With this table, if there is one.
  AnnotatedSchema schema_;
  std::optional<CsvTimes> times_;
  DayCache days_;

  CachedMember* sensor_ = nullptr;  ///< Of the last row, which had these.
  std::string measurement_;
  std::vector<std::string> tag_values_;
  TagSet tags_;
};

}  // namespace

std::unique_ptr<Parser> make_annotated_csv_parser(const ParseJob& job) {
  return std::make_unique<AnnotatedCsvParser>(job);
}

}  // namespace weft
