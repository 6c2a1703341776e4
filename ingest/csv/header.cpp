#include "ingest/csv/header.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/header_row.hpp"
#include "ingest/csv/sheet.hpp"
#include "ingest/csv/time_columns.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr size_t kMostShownRows = 10;

bool is_row_number(std::string_view cell) { return std::ranges::all_of(cell, is_digit); }

size_t whole_digits(std::string_view number) { return std::ranges::find_if_not(number, is_digit) - number.begin(); }

/// `[kWh]` and `(kWh)` are `kWh`, and `-` is none.
std::string unit_in(std::string_view cell) {
  const bool is_bracketed = (cell.starts_with('[') && cell.find(']') == cell.size() - 1) ||
                            (cell.starts_with('(') && cell.find(')') == cell.size() - 1);
  if (is_bracketed) cell = trimmed(cell.substr(1, cell.size() - 2));
  return std::string(cell == "-" ? "" : cell);
}

/// The top of a file, as it reads with one separator.
class Attempt {
 public:
  Attempt(std::string_view text, char separator, const WriteOptions& options, const CsvTimes& times)
      : options_(options), times_(times), rows_(sample_rows(text, separator, options)) {
    header_.separator = separator;
    try {
      read_header();
    } catch (const Error& error) {
      problem_ = error.what();
    }
  }

  /// Greater for a likelier separator: the rows that fit, whether it has a header, and failing rows its columns.
  [[nodiscard]] std::tuple<size_t, bool, size_t> merit() const {
    return {fitting_rows_, problem_.empty(), fitting_rows_ > 0 ? 0 : header_.names.size()};
  }

  CsvHeader settle(const char* start) {
    if (!problem_.empty()) throw Error(Fault::Invalid, problem_);
    if (found_.choices.size() > 1) {
      std::vector<std::string> shown;
      for (const SampleRow* row : std::span(found_.choices).first(std::min(found_.choices.size(), kMostShownRows))) {
        shown.push_back(fmt::format("{} ({})", row->line, Quoted{row->cells[1]}));
      }
      fail(Fault::Invalid, "the names of the columns could be on line {}; choose with header_line=N",
           fmt::join(shown, " or "));
    }
    const SampleRow& last = last_row_of_header();
    if (&last != found_.row) std::ranges::transform(data_[0].cells, std::back_inserter(header_.units), unit_in);
    header_.data_offset = last.end - start;
    header_.data_line = last.next_line;
    settle_times(header_, {rows_.data(), &last + 1}, first_time_, options_, times_);
    if (!options_.csv.header_line) find_readings_above();
    return std::move(header_);
  }

 private:
  void read_header() {
    found_ = find_header_row(rows_, options_, times_);
    if (found_.row == nullptr) {
      fail(Fault::Invalid,
           "the file has no header: a row that names its time column and at least one other; add one, or check "
           "separator");
    }
    header_.line = found_.row->line;
    data_ = std::span(rows_).subspan(found_.row - rows_.data() + 1);
    header_.names = found_.row->cells;
    for (const std::string& name : header_.names) header_.claims.push_back(claim_of(name, options_.keys));
    if (header_.separator != kSheetSeparator && starts_with_unnamed_column()) {
      header_.names.emplace(header_.names.begin());
      header_.claims.emplace(header_.claims.begin());
    }
    const bool is_index = header_.names[0].empty() || header_.names[0] == "Unnamed: 0";
    header_.has_row_numbers = is_index && mostly(data_, 0, is_row_number);
    const auto reading = std::ranges::find_if(data_, [](const SampleRow& row) { return row.numeric_cells() > 0; });
    if (!data_.empty()) header_.first_values = (reading == data_.end() ? data_.back() : *reading).cells;
    header_.time_places = find_time_columns(header_, data_, options_.keys, times_);
    first_time_ = first_time_in(data_, header_.time_places, times_);
    fitting_rows_ = std::ranges::count_if(data_, [&](const SampleRow& row) {
      return row.cells.size() <= header_.names.size() && times_.is_time(row.joined(header_.time_places));
    });
  }

  /// The names, or the last row of units under them.
  [[nodiscard]] const SampleRow& last_row_of_header() const {
    const auto is_units = [&](const SampleRow& row) {
      const std::string time = row.joined(header_.time_places);
      return (time.empty() || !is_digit(time[0])) && !times_.is_time(time) && row.is_mostly_words();
    };
    return found_.row[first_time_.empty() ? 0 : std::ranges::find_if_not(data_, is_units) - data_.begin()];
  }

  /// As where files were joined, or the first lost its header: rows with a time where the readings have theirs, or
  /// first, or under an earlier row that names the time column.
  void find_readings_above() {
    const auto is_time = [&](std::string_view time) {
      if (times_.is_date(time)) return true;
      return times_.read(time).ok() && !times_.is_date(first_time_) && whole_digits(time) == whole_digits(first_time_);
    };
    size_t named_place = 0;
    for (const SampleRow& row : Sample(rows_.data(), found_.row)) {
      if (*row.start == '#' || row.filled_cells() < 2 || row.cells[0].ends_with(':')) continue;
      const bool is_label =
          row.cells.size() == 2 && header_.names.size() > 2 && row.numeric_cells() == 0;  // `Start,DATE`
      if ((!is_label && is_time(row.joined(header_.time_places))) || is_time(row.cell(0)) ||
          is_time(row.cell(named_place))) {
        header_.readings_above.push_back(row.line);
      }
      const auto name = std::ranges::find(row.cells, header_.names[header_.time_places[0]]);
      if (name != row.cells.end()) named_place = name - row.cells.begin();
    }
  }

  /// R leaves out the name of its first column, which holds the rows' numbers or dates.
  [[nodiscard]] bool starts_with_unnamed_column() const {
    const auto is_wider = [&](const SampleRow& row) { return row.cells.size() == header_.names.size() + 1; };
    const auto wider = std::ranges::count_if(data_, is_wider);
    if (wider == 0 || 2 * wider < std::ssize(data_)) return false;
    const auto number = [](const SampleRow& row) { return std::pair(row.cell(0).size(), row.cell(0)); };
    const bool counts_up = mostly(data_, 0, is_row_number) &&
                           std::ranges::adjacent_find(data_, std::greater_equal(), number) == data_.end();
    if (const auto named = header_.place_of(KeyRole::Timestamp)) {
      return counts_up && mostly(data_, *named + 1, [&](std::string_view cell) {
               return times_.is_date(cell) || is_clock(cell, false) || times_.read(cell).ok();
             });
    }
    return holds_dates(data_, 0, times_) ? *data_[0].start == '"' || *found_.row->start == '"' : counts_up;
  }

  const WriteOptions& options_;
  const CsvTimes& times_;
  std::vector<SampleRow> rows_;
  HeaderRow found_;
  Sample data_;  ///< The rows after the header.
  CsvHeader header_;
  std::string first_time_;
  size_t fitting_rows_ = 0;
  std::string problem_;
};

/// Takes Excel's `sep=;` line.
std::optional<char> take_separator_line(std::string_view& text) {
  const size_t at = text.starts_with("\"sep=") ? 5 : text.starts_with("sep=") ? 4 : 0;
  if (at == 0 || text.find_first_of(",;\t|", at) != at) return std::nullopt;
  const char separator = text[at];
  text.remove_prefix(std::min(text.size(), text.find_first_of("\r\n")));
  return separator;
}

}  // namespace

std::optional<size_t> CsvHeader::place_of(KeyRole role, size_t part) const {
  std::optional<size_t> best;
  for (size_t place = 0; place < claims.size(); ++place) {
    const KeyClaim& claim = claims[place];
    if (claim.role == role && claim.part == part && (!best || claim.rank < claims[*best].rank)) best = place;
  }
  return best;
}

std::string CsvHeader::likely_columns(bool (*test)(std::string_view)) const {
  std::vector<KeySample> columns;
  for (size_t place = 0; place < names.size(); ++place) {
    columns.push_back({names[place], place < first_values.size() && test(first_values[place])});
  }
  return likely_keys(columns);
}

void CsvHeader::fail_for_lack_of(std::string_view parameter, std::string_view key) const {
  const std::vector<std::string_view> known(names.begin(), names.end());
  const std::string near = suggestion(key, known);
  fail(Fault::Invalid, "the header has no column {} for {}{}", Quoted{key}, parameter,
       near.empty() ? likely_columns([](std::string_view) { return false; }) : near);
}

std::optional<CsvHeader> CsvHeader::of(std::string_view text, const WriteOptions& options) {
  const char* start = text.data();
  const CsvTimes times(options, options.zone, system_time());
  const auto declared = take_separator_line(text);
  const bool is_blank = text.find_first_not_of(" \t\r\n,;|\"") == std::string_view::npos;
  if (is_blank && text.size() <= options.limits.record_bytes) return std::nullopt;
  const auto given = options.csv.separator ? options.csv.separator : declared;
  std::optional<Attempt> best;
  std::optional<char> rival;
  for (const char separator : given ? std::string(1, *given) : std::string(",;\t|")) {
    if (best && text.substr(0, options.limits.record_bytes).find(separator) == std::string_view::npos) continue;
    Attempt attempt(text, separator, options, times);
    const auto comparison = best ? attempt.merit() <=> best->merit() : std::strong_ordering::greater;
    if (std::is_eq(comparison) && std::get<0>(attempt.merit()) > 0) rival = separator;
    if (std::is_lteq(comparison)) continue;
    best.emplace(std::move(attempt));
    rival.reset();
  }
  CsvHeader header = best->settle(start);
  if (rival) {
    fail(Fault::Invalid, "the cells could be parted by {} or by {}; choose with separator=comma, semicolon or tab",
         Quoted{{&header.separator, 1}}, Quoted{{&*rival, 1}});
  }
  return header;
}

}  // namespace weft
