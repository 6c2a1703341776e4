#include "ingest/csv/header_row.hpp"

#include <algorithm>
#include <array>

#include "ingest/key_rules.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

/// Titles may hold this many dates, such as when the file starts and when it was saved.
constexpr ptrdiff_t kMostDatedTitles = 2;

constexpr auto kUnits = std::to_array<std::string_view>(
    {"-",  "UTC", "GMT", "s",    "ms",  "C",  "F",   "K",   "degC", "degF", "V",    "mV",  "A",
     "mA", "W",   "kW",  "Wh",   "kWh", "Hz", "Pa",  "hPa", "kPa",  "bar",  "mbar", "psi", "m",
     "mm", "cm",  "m/s", "km/h", "kg",  "l",  "ppm", "ppb", "lux",  "dB",   "dBm",  "rpm"});
constexpr auto kWordsForTime = std::to_array<std::string_view>({"time", "date", "zeit", "datum", "fecha", "heure"});

bool is_plainly_a_unit(std::string_view cell) {
  const bool is_bracketed =
      (cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')'));
  const std::string lower = lower_case(cell);
  const bool spells_a_time = lower.find("yy") != std::string::npos || lower.starts_with("hh");
  return cell.empty() || cell.starts_with("°") || cell.starts_with('%') || is_bracketed || spells_a_time;
}

bool looks_like_units(const SampleRow& row) {
  const size_t known = std::ranges::count_if(
      row.cells, [](std::string_view cell) { return std::ranges::find(kUnits, cell) != kUnits.end(); });
  return 2 * known > row.cells.size() || std::ranges::any_of(row.cells, is_plainly_a_unit);
}

/// Such as `Serial,4471` or `Time,12:00`.
bool is_label_and_value(const SampleRow& row) {
  return row.filled_cells() == 2 && (row.numeric_cells() == 1 || is_clock(row.cell(1), false));
}

bool has_word_for_time(std::string_view cell) {
  const std::string lower = lower_case(cell);
  return std::ranges::any_of(kWordsForTime,
                             [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

/// Greater for a likelier header. A title is narrower than the data, or set off from it by a gap.
struct Merit {
  bool names_time_and_is_wide = false;
  bool is_wide = false;  ///< It has names for over half of the data's columns.
  bool names_time = false;
  size_t names = 0;
  unsigned gaps_before = 0;

  auto operator<=>(const Merit&) const = default;
};

class HeaderSearch {
 public:
  HeaderSearch(Sample rows, const KeyOptions& keys, const CsvTimes& times)
      : rows_(rows), keys_(keys), times_(times), last_dated_(rows.size()) {
    for (const SampleRow& row : rows.subspan(rows.size() / 2)) width_ = std::max(width_, row.cells.size());
    for (const SampleRow& row : rows) {
      const auto date = std::ranges::find_if(row.cells, [&](std::string_view cell) { return times.is_date(cell); });
      is_dated_.push_back(date != row.cells.end());
      if (!is_dated_.back()) continue;
      last_dated_ = is_dated_.size() - 1;
      date_place_ = date - row.cells.begin();
    }
  }

  HeaderRow run() {
    HeaderRow found;
    Merit best_merit;
    for (size_t place = 0; place < rows_.size(); ++place) {
      std::optional<Merit> merit = merit_of(place);
      if (!merit) continue;
      const SampleRow& row = rows_[place];
      const bool is_above_data = found.row == nullptr || precedes_data(place, *merit, *found.row);
      if (is_above_data) merit->gaps_before = row.block;
      Winner winner = found.row == nullptr || *merit > best_merit ? Winner::Later : Winner::Earlier;
      if (winner == Winner::Earlier && *merit == best_merit && is_above_data) winner = break_tie(*found.row, row);
      if (winner == Winner::Neither) found.rival = &row;
      if (winner != Winner::Later) continue;
      if (found.row != nullptr && holds_readings(*found.row, place)) break;
      found = {&row};
      best_merit = *merit;
    }
    return found;
  }

 private:
  enum class Winner { Earlier, Later, Neither };

  /// Nothing for a row that cannot be the header.
  [[nodiscard]] std::optional<Merit> merit_of(size_t place) const {
    const SampleRow& row = rows_[place];
    const size_t headings = row.filled_cells() + (row.cells[0].empty() ? 1 : 0);  // An index's is often empty.
    if (is_dated_[place] || headings < 2 || row.cells[0].ends_with(':')) return std::nullopt;
    const bool names_time = std::ranges::any_of(
        row.cells, [&](std::string_view cell) { return claim_of(cell, keys_).role == KeyRole::Timestamp; });
    if (!names_time && (place > last_dated_ || row.numeric_cells() == row.filled_cells())) return std::nullopt;
    const size_t names = std::min(width_, headings);
    const bool is_wide = 2 * names > width_;
    return Merit{names_time && is_wide, is_wide, names_time, names};
  }

  /// Whether the rows from `best` to `place` may all be titles. If not, this one is among the data.
  [[nodiscard]] bool precedes_data(size_t place, const Merit& merit, const SampleRow& best) const {
    const size_t first = &best - rows_.data();
    if (std::count(is_dated_.begin() + first, is_dated_.begin() + place, true) > kMostDatedTitles) return false;
    if (!merit.names_time) return true;
    const auto starts_with_time = [&](const SampleRow& row) { return times_.is_time(row.cell(0)); };
    return rows_[place].cells != best.cells &&
           std::ranges::none_of(rows_.subspan(first, place - first), starts_with_time);
  }

  /// Whether the rows from `best` on are data, and the one at `place` a footer or another file's header: they are too
  /// many to be titles, or no data follows it.
  [[nodiscard]] bool holds_readings(const SampleRow& best, size_t place) const {
    const auto is_reading = [&](const SampleRow& row) {
      return times_.is_time(row.cell(date_place_)) && (date_place_ == 0 || row.numeric_cells() > 0);
    };
    const bool heads_data =
        std::ranges::any_of(rows_.subspan(place + 1), [&](const SampleRow& row) { return holds_time(row); });
    return std::ranges::count_if(Sample(&best, &rows_[place]), is_reading) > (heads_data ? kMostDatedTitles : 0);
  }

  [[nodiscard]] bool holds_time(const SampleRow& row) const {
    return std::ranges::any_of(row.cells, [&](std::string_view cell) { return times_.is_time(cell); });
  }

  /// They are a title and the header, or else the header and a row of units or of data.
  [[nodiscard]] Winner break_tie(const SampleRow& earlier, const SampleRow& later) const {
    if (is_label_and_value(earlier) && !later.cells[0].empty()) return Winner::Later;
    const SampleRow& above = *std::prev(&later);
    const bool is_among_data = holds_time(later) || (&above != &earlier && holds_time(above));
    if (is_among_data || later.cells == earlier.cells || looks_like_units(later)) return Winner::Earlier;
    const bool earlier_heads_dates = has_word_for_time(earlier.cell(date_place_));
    if (earlier_heads_dates != has_word_for_time(later.cell(date_place_))) {
      return earlier_heads_dates ? Winner::Earlier : Winner::Later;
    }
    if (!later.is_mostly_words()) return Winner::Earlier;
    return earlier.numeric_cells() > 0 && later.numeric_cells() == 0 ? Winner::Later : Winner::Neither;
  }

  Sample rows_;
  const KeyOptions& keys_;
  const CsvTimes& times_;
  size_t width_ = 0;  ///< Of the data.
  std::vector<bool> is_dated_;
  size_t last_dated_;
  size_t date_place_ = 0;  ///< In the last dated row.
};

}  // namespace

HeaderRow find_header_row(Sample rows, const KeyOptions& keys, const CsvTimes& times) {
  return HeaderSearch(rows, keys, times).run();
}

}  // namespace weft
