#include "ingest/csv/header.hpp"

#include <algorithm>

#include "ingest/csv/sample.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using Places = std::vector<size_t>;

/// The top of a file, as it reads with one separator.
class Attempt {
 public:
  Attempt(std::string_view text, char separator, const WriteOptions& options, const CsvTimes& times)
      : options_(options), times_(times), rows_(sample_rows(text, separator, options.limits)) {
    header_.separator = separator;
    const size_t place = find_header_row(rows_, options.keys, times);
    if (place == rows_.size()) {
      problem_ =
          "the file has no header: a row that names its time column and at least one other; add one, or check "
          "separator";
      return;
    }
    for (const std::string& name : rows_[place].cells) header_.names.emplace_back(trimmed(name));
    header_.data = rows_[place].end;
    header_.data_line = rows_[place].next_line;
    data_ = std::span(rows_).subspan(place + 1);
    if (starts_with_unnamed_column()) header_.names.emplace(header_.names.begin());
    header_.has_row_numbers =
        (header_.names[0].empty() || header_.names[0] == "Unnamed: 0") && mostly(0, is_row_number);
    try {
      header_.time_places = find_time();
    } catch (const Error& error) {
      problem_ = error.what();
    }
  }

  [[nodiscard]] bool is_blank() const { return rows_.empty(); }

  /// Greater for a likelier separator.
  [[nodiscard]] std::tuple<size_t, bool, size_t> merit() const {
    const auto fits = [&](const SampleRow& row) { return row.cells.size() <= header_.names.size() && is_dated(row); };
    const size_t fitting = problem_.empty() ? std::ranges::count_if(data_, fits) : 0;
    return {fitting, problem_.empty(), fitting > 0 ? 0 : header_.names.size()};
  }

  CsvHeader settle() {
    if (!problem_.empty()) throw Error(Fault::Invalid, problem_);
    refuse_packed_dates();
    const auto first_dated = std::ranges::find_if(data_, [&](const SampleRow& row) { return is_dated(row); });
    for (const SampleRow& row : std::span(data_.begin(), first_dated == data_.end() ? data_.begin() : first_dated)) {
      const std::string time = row.joined(header_.time_places);
      const bool holds_units = (time.empty() || !is_digit(time[0])) && 2 * row.numeric_cells() < row.filled_cells();
      if (!holds_units) break;
      header_.data = row.end;
      header_.data_line = row.next_line;
    }
    return std::move(header_);
  }

 private:
  static bool is_row_number(std::string_view cell) { return std::ranges::all_of(cell, is_digit); }

  [[nodiscard]] bool is_dated(const SampleRow& row) const { return times_.is_time(row.joined(header_.time_places)); }

  /// Whether a test holds for at least half of a column's cells that have a digit.
  [[nodiscard]] bool mostly(size_t place, const auto& test) const {
    size_t passed = 0;
    size_t tested = 0;
    for (const SampleRow& row : data_) {
      const std::string_view cell = trimmed(row.cell(place));
      if (std::ranges::none_of(cell, is_digit)) continue;
      ++tested;
      passed += test(cell) ? 1 : 0;
    }
    return passed > 0 && 2 * passed >= tested;
  }
  [[nodiscard]] bool holds_dates(size_t place) const {
    return mostly(place, [&](std::string_view cell) { return times_.is_date(cell); });
  }
  [[nodiscard]] bool holds_bare_dates(size_t place) const {
    return mostly(place, [](std::string_view cell) {
      const auto date = WrittenDate::at_start_of(cell);
      return date && date->clock.empty();
    });
  }
  [[nodiscard]] bool holds_clocks(size_t place, bool loosely) const {
    return mostly(place, [&](std::string_view cell) { return is_clock(cell, loosely); });
  }

  /// As a number, 202406011200 would be a time in 1976.
  void refuse_packed_dates() const {
    if (times_.has_format() || options_.precision || data_.empty()) return;
    for (const std::string_view format : {"%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"}) {
      const auto fits = [&](std::string_view cell) {
        if (cell.size() != format.size() + 2 || !is_row_number(cell) || cell < "19" || cell >= "21") return false;
        const std::string iso = fmt::format("{}T{:0<4}", cell.substr(0, 8), cell.substr(8));
        return read_time(iso, {}).ok();
      };
      if (header_.time_places.size() == 1 && mostly(header_.time_places[0], fits)) {
        fail(Fault::Invalid, "the times could be dates without marks, or numbers; add time_format={}, or precision",
             format);
      }
    }
  }

  /// R leaves out the name of its first column, which holds the rows' numbers or dates.
  [[nodiscard]] bool starts_with_unnamed_column() const {
    const size_t width = header_.names.size();
    const auto wider =
        std::ranges::count_if(data_, [&](const SampleRow& row) { return row.cells.size() == width + 1; });
    if (wider == 0 || 2 * wider < std::ssize(data_)) return false;
    const auto named = place_of(KeyRole::Timestamp, 0);
    if (!named) return holds_dates(0) ? *data_[0].start == '"' || *header_start() == '"' : counts_up();
    return counts_up() && mostly(*named + 1, [&](std::string_view cell) {
             return times_.is_date(cell) || is_clock(cell, false) || times_.read(cell).ok();
           });
  }
  [[nodiscard]] const char* header_start() const { return (data_.data() - 1)->start; }
  [[nodiscard]] bool counts_up() const {
    const auto number = [](const SampleRow& row) { return std::pair(row.cell(0).size(), row.cell(0)); };
    return mostly(0, is_row_number) && std::ranges::adjacent_find(data_, std::greater_equal(), number) == data_.end();
  }

  [[nodiscard]] std::optional<size_t> place_of(KeyRole role, size_t part) const {
    return place_of_claim(header_.names, options_.keys, role, part);
  }

  [[nodiscard]] Places find_time() const {
    if (!options_.keys.time.empty()) {
      Places places;
      for (const std::string& key : options_.keys.time) {
        const auto place = place_of(KeyRole::Timestamp, places.size());
        if (!place) fail_for_missing_column("time_key", key, header_.names);
        places.push_back(*place);
      }
      return places.size() == 1 ? completed(places[0]) : places;
    }
    if (const auto named = place_of(KeyRole::Timestamp, 0)) return completed(*named);

    Places dates;
    for (size_t place = 0; place < header_.names.size(); ++place) {
      const bool is_clock_of_last = !dates.empty() && dates.back() + 1 == place && holds_clocks(place, false);
      if (holds_dates(place) && !is_clock_of_last) dates.push_back(place);
    }
    if (dates.size() == 1) return completed(dates[0]);
    if (dates.empty()) {
      fail(Fault::Invalid,
           "the file has no time column; name it with time_key=COLUMN, repeated if it is in several, and if need be "
           "give time_format");
    }
    fail(Fault::Invalid, "both {} and {} hold dates; choose with time_key=COLUMN", Quoted{header_.names[dates[0]]},
         Quoted{header_.names[dates[1]]});
  }

  /// The column, and the date or the time of day that it lacks.
  [[nodiscard]] Places completed(size_t place) const {
    const bool is_clock = holds_clocks(place, true);
    if (times_.has_format() && mostly(place, [&](std::string_view cell) { return times_.read(cell).ok(); }))
      return {place};
    const Places neighbours = place == 0 ? Places{1} : Places{place + 1, place - 1};
    if (is_clock) {
      if (const auto date = date_for_clock(place); date && *date < header_.names.size()) return {*date, place};
    }
    for (const size_t other : neighbours) {
      if (other >= header_.names.size()) continue;  // A row may be wider than the header.
      if (holds_bare_dates(place) && holds_clocks(other, false)) return {place, other};
      for (const Places& pair : {Places{other, place}, Places{place, other}}) {
        const auto fits = [&](const SampleRow& row) { return times_.read(row.joined(pair)).ok(); };
        if (times_.has_format() && std::ranges::any_of(data_, fits)) return pair;
      }
    }
    if (holds_clocks(place, false) && !holds_dates(place) && !times_.has_format()) {
      fail(Fault::Invalid, "column {} holds only a time of day; join it to its date with time_key=DATE&time_key=TIME",
           Quoted{header_.names[place]});
    }
    return {place};
  }

  /// The column of dates beside a column of times of day, or else the only one.
  [[nodiscard]] std::optional<size_t> date_for_clock(size_t clock) const {
    if (clock > 0 && holds_bare_dates(clock - 1)) return clock - 1;
    if (holds_bare_dates(clock + 1) && !holds_clocks(clock + 1, false)) return clock + 1;
    Places dates;
    for (size_t place = 0; place < header_.names.size(); ++place) {
      if (place != clock && holds_bare_dates(place) && !holds_clocks(place, false)) dates.push_back(place);
    }
    return dates.size() == 1 ? std::optional(dates[0]) : std::nullopt;
  }

  const WriteOptions& options_;
  const CsvTimes& times_;
  std::vector<SampleRow> rows_;
  std::span<const SampleRow> data_;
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

std::optional<size_t> place_of_claim(std::span<const std::string> names, const KeyOptions& keys, KeyRole role,
                                     size_t part) {
  std::optional<size_t> best;
  uint8_t best_rank = 0;
  for (size_t place = 0; place < names.size(); ++place) {
    const KeyClaim claim = claim_of(names[place], keys);
    if (claim.role != role || claim.part != part || (best && claim.rank >= best_rank)) continue;
    best = place;
    best_rank = claim.rank;
  }
  return best;
}

void fail_for_missing_column(std::string_view parameter, std::string_view key, std::span<const std::string> names) {
  const std::vector<std::string_view> known(names.begin(), names.end());
  fail(Fault::Invalid, "the header has no column {} for {}{}", Quoted{key}, parameter, suggestion(key, known));
}

std::optional<CsvHeader> CsvHeader::of(std::string_view text, const WriteOptions& options, const CsvTimes& times) {
  const auto declared = take_separator_line(text);
  const auto given = options.csv.separator ? options.csv.separator : declared;
  std::optional<Attempt> best;
  std::optional<char> rival;
  for (const char separator : given ? std::string(1, *given) : std::string(",;\t|")) {
    if (best && text.substr(0, options.limits.record_bytes).find(separator) == std::string_view::npos) continue;
    Attempt attempt(text, separator, options, times);
    if (attempt.is_blank() && text.size() <= options.limits.record_bytes) return std::nullopt;
    const auto comparison = best ? attempt.merit() <=> best->merit() : std::strong_ordering::greater;
    if (std::is_eq(comparison) && std::get<0>(attempt.merit()) > 0) rival = separator;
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
