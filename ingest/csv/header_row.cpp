#include "ingest/csv/header_row.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "ingest/key_rules.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

/// Titles may hold this many dates where the readings have theirs, such as when the file starts and ends.
constexpr ptrdiff_t kMostDatedTitles = 2;

bool is_plainly_a_unit(std::string_view cell) {
  return cell == "-" || cell.starts_with("°") || cell.starts_with('%') || cell.starts_with('[') ||
         cell.starts_with('(');
}

bool holds_date(const SampleRow& row, const CsvTimes& times) {
  return std::ranges::any_of(row.cells, [&](std::string_view cell) { return times.is_date(cell); });
}

/// The cells that could name a column. That of an index is often empty.
size_t headings(const SampleRow& row) { return row.filled_cells() + (row.cells[0].empty() ? 1 : 0); }

/// A file is stacks of rows that are no readings, each with readings under it. The header is in the first stack, unless
/// that and its few readings are only titles.
class HeaderSearch {
 public:
  HeaderSearch(Sample rows, const KeyOptions& keys, const CsvTimes& times) : rows_(rows), keys_(keys), times_(times) {
    std::map<size_t, size_t> votes;
    for (const SampleRow& row : rows) {
      auto time = std::ranges::find_if(row.cells, [&](std::string_view cell) { return times.is_date(cell); });
      if (time == row.cells.end()) time = std::ranges::find_if(row.cells, looks_like_time);
      if (time == row.cells.end()) continue;
      const size_t place = time - row.cells.begin();
      if (++votes[place] >= votes[time_place_.value_or(place)]) time_place_ = place;
    }
    std::vector<size_t> widths;
    for (const SampleRow& row : rows) {
      if (is_reading(row)) widths.push_back(row.cells.size());
    }
    std::ranges::sort(widths);
    width_ = widths.empty() ? 0 : widths[widths.size() / 2];
  }

  [[nodiscard]] HeaderRow run() const {
    const auto reading = [&](const SampleRow& row) { return is_reading(row); };
    HeaderRow found;
    for (auto stack = rows_.begin(); stack != rows_.end();) {
      const auto readings = std::find_if(stack, rows_.end(), reading);
      const HeaderRow next = choose_in({stack, readings});
      stack = std::find_if_not(readings, rows_.end(), reading);
      if (next.row != nullptr && (found.row == nullptr || follows_titles(*next.row, *found.row))) found = next;
      const bool is_sure = found.row != nullptr && (time_place_ || names_time(*found.row));
      if (is_sure && std::count_if(found.row, std::to_address(stack), reading) > kMostDatedTitles) break;
    }
    return found;
  }

 private:
  [[nodiscard]] bool names_time(const SampleRow& row) const {
    return std::ranges::any_of(row.cells,
                               [&](std::string_view cell) { return claim_of(cell, keys_).role == KeyRole::Timestamp; });
  }

  [[nodiscard]] bool is_reading(const SampleRow& row) const {
    if (!time_place_) return row.numeric_cells() > 0 && !names_time(row);
    const std::string_view cell = row.cell(*time_place_);
    return row.filled_cells() > 1 && (times_.is_date(cell) || looks_like_time(cell));
  }

  [[nodiscard]] bool could_be_header(const SampleRow& row) const {
    const std::string_view time = time_place_ ? row.cell(*time_place_) : "";
    return headings(row) > 1 && !row.cells[0].ends_with(':') && (time.empty() || !is_digit(time[0])) &&
           !holds_date(row, times_);
  }

  /// Such as `,°C,%` or `dd.mm.yy,[Wh]`, under a row that has a name for the time.
  [[nodiscard]] bool holds_units(const SampleRow& row) const {
    const size_t place = time_place_.value_or(0);
    const bool lacks_name = row.cell(place).empty() || lower_case(row.cell(place)).find("yy") != std::string::npos;
    return lacks_name && &row != rows_.data() && !(&row - 1)->cell(place).empty() &&
           std::ranges::any_of(row.cells, is_plainly_a_unit);
  }

  [[nodiscard]] bool follows_titles(const SampleRow& row, const SampleRow& earlier) const {
    const auto holds_data = [&](const SampleRow& later) { return is_reading(later) || later.numeric_cells() > 0; };
    if (row.cells == earlier.cells || std::none_of(&row + 1, std::to_address(rows_.end()), holds_data)) return false;
    return names_time(row) || headings(row) > headings(earlier) || (is_set_off(&row - 1, row) && !names_time(earlier));
  }

  /// Whether empty lines part the two, in a file that does not have them after every row.
  [[nodiscard]] bool is_set_off(const SampleRow* above, const SampleRow& row) const {
    return above->block != row.block && (&row == &rows_.back() || (&row + 1)->block == row.block);
  }

  [[nodiscard]] HeaderRow choose_in(Sample stack) const {
    const auto merit = [&](const SampleRow& row) {
      return std::tuple(2 * headings(row) > width_, !holds_units(row), row.cells.size() >= width_, names_time(row),
                        row.is_mostly_words());
    };
    HeaderRow found;
    for (const SampleRow& row : stack) {
      if (could_be_header(row) && (found.row == nullptr || merit(row) >= merit(*found.row))) found.row = &row;
    }
    for (const SampleRow& row : stack) {
      if (could_be_header(row) && (&row == found.row || is_rival(row, *found.row))) found.choices.push_back(&row);
    }
    return found;
  }

  [[nodiscard]] bool is_rival(const SampleRow& row, const SampleRow& best) const {
    if (row.cells == best.cells || holds_units(row) || (&row < &best && is_set_off(&row, best))) return false;
    const bool fits =
        headings(row) >= std::min(width_, headings(best)) && row.cells.size() <= std::max(width_, best.cells.size());
    if (!names_time(best)) return names_time(row) || (fits && (row.cells.size() > 2 || row.numeric_cells() == 0));
    if (!fits || names_time(row)) return fits && !is_clock(row.cell(1), false);
    // Under a row that names the time come units, unless its own names repeat, as those of groups do.
    if (&row > &best) return std::set(best.cells.begin(), best.cells.end()).size() < best.filled_cells();
    // Over it, a title is a comment, or a label and its value, or holds some number.
    const bool is_title =
        *row.start == '#' || (!row.cells[0].empty() && (row.cells.size() == 2 || row.numeric_cells() > 0));
    return !is_title && keys_.time.empty();
  }

  Sample rows_;
  const KeyOptions& keys_;
  const CsvTimes& times_;
  std::optional<size_t> time_place_;  ///< Where most rows have a date, if any has.
  size_t width_ = 0;                  ///< Of the usual reading.
};

}  // namespace

HeaderRow find_header_row(Sample rows, const WriteOptions& options, const CsvTimes& times) {
  if (!options.csv.header_line) return HeaderSearch(rows, options.keys, times).run();
  const auto row = std::ranges::find(rows, *options.csv.header_line, &SampleRow::line);
  if (row != rows.end() && !holds_date(*row, times)) return {&*row};
  fail(Fault::Invalid, "line {} holds no names of columns; check header_line", *options.csv.header_line);
}

}  // namespace weft
