#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include <fmt/format.h>

#include "ingest/text/number.hpp"
#include "store/model/limits.hpp"
#include "tools/weft/workbook/formats.hpp"
#include "tools/weft/workbook/number_format.hpp"
#include "tools/weft/workbook/xml.hpp"

namespace weft {
namespace {

/// Of an ISO 8601 duration, such as `PT14H05M00.5S`.
std::optional<double> days_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  double days = 0;
  while (!(text = text.substr(std::min(text.size(), text.find_first_not_of("-PT")))).empty()) {
    const size_t unit = text.find_first_of("DHMS");
    const auto number = float_in(text.substr(0, unit));
    if (unit == std::string_view::npos || !number) return std::nullopt;
    days += number->as_float() / (text[unit] == 'D' ? 1 : text[unit] == 'H' ? 24 : text[unit] == 'M' ? 1440 : 86'400);
    text.remove_prefix(unit + 1);
  }
  return is_negative ? -days : days;
}

/// A date that is shown as a time of day is saved as the hours since day 0.
SheetCell time_cell(std::string_view duration) {
  const auto days = days_in(duration);
  if (!days) return SheetCell::of_text(duration);
  return NumberFormat{NumberFormat::Kind::Clock}.cell_of(fmt::to_string(*days), false);
}

class Content final : public XmlHandler {
 public:
  explicit Content(SheetWriter& writer) : writer_(writer) {}

 private:
  void open(std::string_view name, const XmlAttributes& attributes) override {
    if (ignored_depth_ > 0) {
      ++ignored_depth_;
    } else if (is_in_cell_) {
      open_in_cell(name, attributes);
    } else if ((name == "table-cell" || name == "covered-table-cell") && is_in_sheet_) {
      start_cell(attributes);
    } else if (name == "table-row" && is_in_sheet_) {
      row_repeats_ = attributes.count("number-rows-repeated", 1);
      column_ = 0;
      writer_.start_row(row_);
    } else if (name == "table") {
      row_ = 0;
      is_in_sheet_ =
          writer_.start_sheet(attributes.text("name"), hidden_styles_.contains(attributes.text("style-name")));
      if (!is_in_sheet_) ignored_depth_ = 1;
    } else if (name == "style") {
      style_ = attributes.text("name");
    } else if (name == "table-properties" && attributes.text("display") == "false") {
      hidden_styles_.insert(style_);
    } else if (name == "shapes" || name == "dde-links" || name == "text") {
      ignored_depth_ = 1;
    }
  }

  void start_cell(const XmlAttributes& attributes) {
    is_in_cell_ = true;
    column_repeats_ = attributes.count("number-columns-repeated", 1);
    paragraphs_ = 0;
    shown_.clear();
    const std::string_view type = attributes.text("value-type");
    lacks_result_ = attributes.find("formula") && type.empty();
    cell_.reset();
    if (type == "float" || type == "percentage" || type == "currency") {
      if (const auto value = attributes.find("value")) cell_ = SheetCell::of_number(*value);
    } else if (type == "date") {
      cell_ = SheetCell::of_iso_date(attributes.text("date-value"));
    } else if (type == "time") {
      cell_ = time_cell(attributes.text("time-value"));
    } else if (type == "boolean") {
      cell_ = SheetCell::of_bool(attributes.flag("boolean-value"));
    } else if (const auto text = attributes.find("string-value")) {
      cell_ = SheetCell::of_text(*text);  // Which is empty for an error.
    }
  }

  /// Beside its paragraphs, a cell may hold comments and drawings.
  void open_in_cell(std::string_view name, const XmlAttributes& attributes) {
    if (text_depth_ == 0 && name != "p" && name != "h") {
      ignored_depth_ = 1;
      return;
    }
    if (name == "line-break" || (text_depth_ == 0 && paragraphs_++ > 0)) append_cell_text(shown_, "\n");
    if (name == "tab") append_cell_text(shown_, "\t");
    if (name == "s") append_cell_text(shown_, std::string(std::min<size_t>(attributes.count("c", 1), kMiB + 1), ' '));
    ++text_depth_;
  }

  void text(std::string_view piece) override {
    if (text_depth_ > 0) append_cell_text(shown_, piece);
  }

  void close(std::string_view name) override {
    if (ignored_depth_ > 0) {
      --ignored_depth_;
    } else if (text_depth_ > 0) {
      --text_depth_;
    } else if (is_in_cell_) {
      writer_.add(column_, finished_cell(), column_repeats_);
      column_ += column_repeats_;
      is_in_cell_ = false;
    } else if (name == "table-row" && is_in_sheet_) {
      writer_.end_row(row_repeats_);
      row_ += row_repeats_;
    } else if (name == "table") {
      is_in_sheet_ = false;
    }
  }

  SheetCell finished_cell() {
    if (!cell_)
      return lacks_result_ && paragraphs_ == 0 ? SheetCell{SheetCell::Kind::UnsavedFormula}
                                               : SheetCell::of_text(shown_);
    const bool shows_zeros = shown_.starts_with('0') && std::ranges::all_of(shown_, is_digit);
    if (cell_->kind == SheetCell::Kind::Number && shows_zeros) return SheetCell::of_number(cell_->text, shown_.size());
    return *std::move(cell_);
  }

  SheetWriter& writer_;
  std::string style_;
  std::set<std::string, std::less<>> hidden_styles_;
  size_t ignored_depth_ = 0;
  bool is_in_sheet_ = false;
  uint64_t row_ = 0;
  uint64_t column_ = 0;
  uint32_t row_repeats_ = 1;
  uint32_t column_repeats_ = 1;

  bool is_in_cell_ = false;
  std::optional<SheetCell> cell_;  ///< If its attributes give its value.
  bool lacks_result_ = false;
  std::string shown_;
  size_t paragraphs_ = 0;
  size_t text_depth_ = 0;
};

}  // namespace

void read_ods(const ZipArchive& archive, SheetWriter& writer) {
  Content content(writer);
  read_xml(archive, "content.xml", content);
}

}  // namespace weft
