#include <algorithm>
#include <ranges>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/pass.hpp"
#include "ingest/csv/sheet.hpp"
#include "ingest/findings.hpp"
#include "ingest/text/number.hpp"

namespace weft {
namespace {

class CsvParser final : public CsvPass {
 public:
  using CsvPass::CsvPass;

 private:
  bool parse(const char* stop) override {
    table_ = &default_table();
    if (dialect_ != nullptr) find_slots();
    return CsvPass::parse(stop);
  }

  void start() override {
    find_slots();
    for (const uint64_t line : dialect_->header.readings_above) {
      because(
          "the row looks like a reading, but is above the header; send that part as a file of its own, or if it is a "
          "title add header_line={}",
          dialect_->header.line);
      refuse(line);
    }
  }

  /// The header's names were checked when it was read.
  void find_slots() {
    if (std::exchange(slots_generation_, batch_->generation()) == batch_->generation()) return;
    const uint32_t table = names_->table_slot(*table_);
    slots_.clear();
    for (const auto& column : dialect_->columns.values) {
      slots_.push_back(options_.csv.wide ? batch_->add_sensor(table, column.name)
                                         : batch_->add_column(table, canonical_column(column.name)));
      // The columns of a wide file, and the values of a narrow one, are no columns of the table.
      const bool is_named_by_rows = dialect_->columns.column_place && slots_.size() == 1;
      if (!options_.csv.wide && !is_named_by_rows && column.place < dialect_->header.units.size())
        batch_->add_unit(slots_.back(), dialect_->header.units[column.place]);
    }
    if (options_.csv.wide) wide_column_ = batch_->add_column(table, canonical_column(options_.column));
  }

  bool take_row(std::string_view text) override {
    if (row_->problem() == CsvRow::Problem::OpenQuote) {
      return text[0] == '#' ||
             because("a quote is not closed at the end of its cell; a quote within quotes is written twice");
    }
    if (row_->cells().empty() && row_->problem() == CsvRow::Problem::None) return true;
    if (find_time()) read_time();
    if (!time_.ok()) return text[0] == '#' || (is_header() ? follow_header() : because_of_its_time(time_text_));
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
    const std::string_view id = row_sensor();
    const Time time = row_time(id);
    if (id.empty() && !default_sensor()) {
      return because("the row has no sensor; fill it in, or add sensor=ID for such rows");
    }
    CachedMember* sensor = sensor_named(*table_, id);
    if (sensor == nullptr) return false;

    if (columns.column_place) {
      CachedMember* column = names_->column(*table_, row_column());
      if (column == nullptr) return because_of_name();
      slots_[0] = names_->column_slot(*column);
    }
    const size_t count = columns.values_within(row_->cells().size());
    skipped_cells_ = slots_.size() - count;
    for (size_t i = 0; i < count; ++i) {
      Value value;
      if (!read_cell(columns.values[i], value) || !add_cell(slots_[i], value)) return false;
    }
    accept(names_->sensor_slot(*sensor), time, line_);
    return true;
  }

  bool add_readings_of_each_sensor() {
    const Time time = row_time({});
    const size_t count = dialect_->columns.values_within(row_->cells().size());
    report_.skipped_cells += slots_.size() - count;
    for (size_t i = 0; i < count; ++i) {
      Value value;
      if (!read_cell(dialect_->columns.values[i], value) || !add_cell(wide_column_, value)) {
        refuse(line_, dialect_->columns.values[i].name);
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
    if (is_sheet_) [[unlikely]] {
      return read_sheet_cell(cell, column, value);
    }
    double number = 0;
    if (!read_all_short_decimal(cell, column.point, number)) return read_other_cell(cell, column.point, value);
    value = Value::of_float(number);
    return true;
  }

  [[gnu::noinline]] bool read_sheet_cell(std::string_view cell, const CsvColumns::Values& column, Value& value) {
    if (is_sheet_text(cell) && !column.keeps_text) return read_other_cell(cell, column.point, value);
    const auto number = is_sheet_text(cell) ? std::nullopt : number_in(cell);
    value = number ? *number : csv_word(cell);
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

  const bool is_sheet_ = options_.csv.separator == kSheetSeparator;
  CachedTable* table_ = nullptr;
  std::vector<uint32_t> slots_;  ///< Of each column of values: its column, or in a wide file its sensor.
  uint32_t wide_column_ = 0;
  uint64_t slots_generation_ = 0;
  uint64_t other_header_line_ = 0;  ///< Unless 0, the rows now are under a header that is not the first one.
};

}  // namespace

std::unique_ptr<Parser> make_csv_parser(const ParseJob& job) {
  const bool is_outline =
      job.pass == Pass::Survey || (job.pass == Pass::Check && job.findings->duplicates->takes_outlines());
  return is_outline ? make_csv_outliner(job) : std::make_unique<CsvParser>(job);
}

}  // namespace weft
