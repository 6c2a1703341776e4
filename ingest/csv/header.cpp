#include "ingest/csv/header.hpp"

#include <algorithm>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/header_row.hpp"
#include "ingest/csv/time_columns.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

bool is_row_number(std::string_view cell) { return std::ranges::all_of(cell, is_digit); }

size_t whole_digits(std::string_view number) { return std::ranges::find_if_not(number, is_digit) - number.begin(); }

/// The top of a file, as it reads with one separator.
class Attempt {
 public:
  /// Greater for a likelier separator.
  struct Merit {
    size_t fitting_rows;
    bool has_header_and_time;
    size_t columns;  ///< Counts only if no row fits.

    auto operator<=>(const Merit&) const = default;
  };

  Attempt(std::string_view text, char separator, const WriteOptions& options, const CsvTimes& times)
      : options_(options), times_(times), rows_(sample_rows(text, separator, options.limits)) {
    header_.separator = separator;
    try {
      read_header();
    } catch (const Error& error) {
      problem_ = error.what();
    }
  }

  [[nodiscard]] Merit merit() const {
    const auto fits = [&](const SampleRow& row) { return row.cells.size() <= header_.names.size() && is_dated(row); };
    const size_t fitting = problem_.empty() ? std::ranges::count_if(data_, fits) : 0;
    return {fitting, problem_.empty(), fitting > 0 ? 0 : header_.names.size()};
  }

  CsvHeader settle() {
    if (!problem_.empty()) throw Error(Fault::Invalid, problem_);
    if (found_.rival != nullptr) {
      fail(Fault::Invalid,
           "lines {} and {} could each be the header; name its time column with time_key=COLUMN, or remove the other",
           found_.row->line, found_.rival->line);
    }
    refuse_packed_dates();
    skip_rows_of_units();
    find_readings_above();
    return std::move(header_);
  }

 private:
  void read_header() {
    found_ = find_header_row(rows_, options_.keys, times_);
    if (found_.row == nullptr) {
      fail(Fault::Invalid,
           "the file has no header: a row that names its time column and at least one other; add one, or check "
           "separator");
    }
    header_.line = found_.row->line;
    start_data_after(*found_.row);
    data_ = std::span(rows_).subspan(found_.row - rows_.data() + 1);
    header_.names = found_.row->cells;
    header_.claims.reserve(header_.names.size());
    for (const std::string& name : header_.names) header_.claims.push_back(claim_of(name, options_.keys));
    if (starts_with_unnamed_column()) {
      header_.names.emplace(header_.names.begin());
      header_.claims.emplace(header_.claims.begin());
    }
    const bool is_index = header_.names[0].empty() || header_.names[0] == "Unnamed: 0";
    header_.has_row_numbers = is_index && mostly(data_, 0, is_row_number);
    header_.time_places = find_time_columns(header_, data_, options_.keys, times_);
  }

  void start_data_after(const SampleRow& row) {
    header_.data = row.end;
    header_.data_line = row.next_line;
  }

  [[nodiscard]] bool is_dated(const SampleRow& row) const { return times_.is_time(row.joined(header_.time_places)); }

  void skip_rows_of_units() {
    const auto first_dated = std::ranges::find_if(data_, [&](const SampleRow& row) { return is_dated(row); });
    if (first_dated == data_.end()) return;
    for (const SampleRow& row : std::span(data_.begin(), first_dated)) {
      const std::string time = row.joined(header_.time_places);
      if ((!time.empty() && is_digit(time[0])) || !row.is_mostly_words()) return;
      start_data_after(row);
    }
  }

  /// Titles hold times too: the day of the export, or a number that only could be one.
  [[nodiscard]] bool resembles(std::string_view time, std::string_view data_time) const {
    if (times_.is_date(time)) return data_time.empty() || is_bare_date(data_time) || !is_bare_date(time);
    return times_.read(time).ok() && !times_.is_date(data_time) && whole_digits(time) == whole_digits(data_time);
  }

  /// As where files were joined, or the first lost its header. A reading has a time and a number, or else a time
  /// under an earlier row that names the time column.
  void find_readings_above() {
    const auto dated = std::ranges::find_if(data_, [&](const SampleRow& row) { return is_dated(row); });
    const std::string data_time = dated == data_.end() ? "" : dated->joined(header_.time_places);
    const std::string& time_name = header_.names[header_.time_places[0]];
    std::optional<size_t> named_place;
    for (const SampleRow& row : Sample(rows_.data(), found_.row)) {
      if (*row.start == '#' || row.filled_cells() < 2) continue;
      const auto is_time = [&](std::string_view time) { return resembles(time, data_time); };
      const auto is_time_with_number = [&](std::string_view time) {
        return is_time(time) && row.numeric_cells() > (csv_number(time, '.') ? 1U : 0U);
      };
      const std::string time = row.joined(header_.time_places);
      const bool is_under_name = named_place && (is_time(row.cell(*named_place)) || is_time(time));
      if (is_under_name || is_time_with_number(time) || is_time_with_number(row.cell(0))) {
        header_.readings_above.push_back(row.line);
      } else if (const auto name = std::ranges::find(row.cells, time_name); name != row.cells.end()) {
        const auto is_date_or_clock = [&](std::string_view cell) {
          return times_.is_date(cell) || is_clock(cell, false);
        };
        const bool is_label = std::ranges::any_of(row.cells, is_date_or_clock);  // Such as `Date,2024-07-01`.
        if (!is_label) named_place = name - row.cells.begin();
      }
    }
  }

  /// As a number, 202406011200 would be a time in 1976.
  void refuse_packed_dates() const {
    if (times_.has_format() || options_.precision || header_.time_places.size() != 1) return;
    for (const std::string_view format : {"%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"}) {
      const auto fits = [&](std::string_view cell) {
        if (cell.size() != format.size() + 2 || !is_row_number(cell) || cell < "19" || cell >= "21") return false;
        const std::string iso = fmt::format("{}T{:0<4}", cell.substr(0, 8), cell.substr(8));
        return read_time(iso, {}).ok();
      };
      if (mostly(data_, header_.time_places[0], fits)) {
        fail(Fault::Invalid, "the times could be dates without marks, or numbers; add time_format={}, or precision",
             format);
      }
    }
  }

  /// R leaves out the name of its first column, which holds the rows' numbers or dates.
  [[nodiscard]] bool starts_with_unnamed_column() const {
    const auto is_wider = [&](const SampleRow& row) { return row.cells.size() == header_.names.size() + 1; };
    const auto wider = std::ranges::count_if(data_, is_wider);
    if (wider == 0 || 2 * wider < std::ssize(data_)) return false;
    if (const auto named = header_.place_of(KeyRole::Timestamp)) {
      return counts_up() && mostly(data_, *named + 1, [&](std::string_view cell) {
               return times_.is_date(cell) || is_clock(cell, false) || times_.read(cell).ok();
             });
    }
    const bool is_quoted = *data_[0].start == '"' || *found_.row->start == '"';
    return holds_dates(data_, 0, times_) ? is_quoted : counts_up();
  }

  [[nodiscard]] bool counts_up() const {
    const auto number = [](const SampleRow& row) { return std::pair(row.cell(0).size(), row.cell(0)); };
    return mostly(data_, 0, is_row_number) &&
           std::ranges::adjacent_find(data_, std::greater_equal(), number) == data_.end();
  }

  const WriteOptions& options_;
  const CsvTimes& times_;
  std::vector<SampleRow> rows_;
  HeaderRow found_;
  Sample data_;  ///< The rows after the header.
  CsvHeader header_;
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

void CsvHeader::fail_for_lack_of(std::string_view parameter, std::string_view key) const {
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail(Fault::Invalid, "the header has no column {} for {}{}", Quoted{key}, parameter, suggestion(key, known));
}

std::optional<CsvHeader> CsvHeader::of(std::string_view text, const WriteOptions& options, const CsvTimes& times) {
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
    if (std::is_eq(comparison) && attempt.merit().fitting_rows > 0) rival = separator;
    if (std::is_lteq(comparison)) continue;
    best.emplace(std::move(attempt));
    rival.reset();
  }
  CsvHeader header = best->settle();
  if (rival) {
    fail(Fault::Invalid, "the cells could be parted by {} or by {}; choose with separator=comma, semicolon or tab",
         Quoted{{&header.separator, 1}}, Quoted{{&*rival, 1}});
  }
  return header;
}

}  // namespace weft
