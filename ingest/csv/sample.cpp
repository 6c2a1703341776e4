#include "ingest/csv/sample.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/key_rules.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr size_t kSampleRows = 300;
constexpr size_t kSampleCells = 60'000;

/// Such as `Serial,4471` or `Time,12:00`.
bool is_label_and_value(const SampleRow& row) {
  return row.filled_cells() == 2 && (row.numeric_cells() == 1 || is_clock(trimmed(row.cell(1)), false));
}

}  // namespace

std::string SampleRow::joined(std::span<const size_t> places) const {
  std::string text;
  for (const size_t place : places) text.append(text.empty() ? "" : " ").append(trimmed(cell(place)));
  return text;
}

size_t SampleRow::filled_cells() const { return cells.size() - std::ranges::count(cells, ""); }

size_t SampleRow::numeric_cells() const {
  return std::ranges::count_if(cells,
                               [](const std::string& cell) { return csv_number(cell, '.') || csv_number(cell, ','); });
}

std::vector<SampleRow> sample_rows(std::string_view text, char separator, const Limits& limits) {
  std::vector<SampleRow> rows;
  CsvRow row(separator, limits);
  const char* end = text.data() + text.size();
  const char* stop = text.data() + std::min(text.size(), 4 * limits.record_bytes);
  uint64_t line = 1;
  unsigned block = 0;
  size_t cells = 0;
  for (const char* at = text.data(); at < stop && rows.size() < kSampleRows && cells < kSampleCells;
       line += row.lines()) {
    const char* start = std::exchange(at, row.split(at, end));
    cells += row.cells().size();
    if (row.cells().empty() || static_cast<size_t>(at - start) > limits.record_bytes) {
      ++block;
    } else {
      rows.push_back({{row.cells().begin(), row.cells().end()}, start, at, line, line + row.lines(), block});
    }
  }
  return rows;
}

size_t find_header_row(std::span<const SampleRow> rows, const KeyOptions& keys, const CsvTimes& times) {
  size_t width = 0;
  for (const SampleRow& row : rows.subspan(rows.size() / 2)) width = std::max(width, row.cells.size());
  std::vector<bool> dated;
  size_t last_dated = rows.size();
  for (const SampleRow& row : rows) {
    dated.push_back(
        std::ranges::any_of(row.cells, [&](const std::string& cell) { return times.is_date(trimmed(cell)); }));
    if (dated.back()) last_dated = dated.size() - 1;
  }

  size_t best = rows.size();
  std::tuple<bool, bool, bool, size_t, unsigned> best_merit;
  for (size_t place = 0; place < rows.size(); ++place) {
    const SampleRow& row = rows[place];
    const size_t headings = row.filled_cells() + (row.cells[0].empty() ? 1 : 0);  // An index's is often empty.
    if (dated[place] || headings < 2 || row.cells[0].ends_with(':')) continue;
    const bool names_time = std::ranges::any_of(
        row.cells, [&](const std::string& cell) { return claim_of(trimmed(cell), keys).role == KeyRole::Timestamp; });
    if (!names_time && (place > last_dated || row.numeric_cells() == row.filled_cells())) continue;
    // A title is narrower than the data, or set off by a gap; units and repeated headers lose by coming later.
    const size_t names = std::min(width, headings);
    const bool is_first = best == rows.size();
    const auto starts_with_time = [&](const SampleRow& other) { return times.is_time(trimmed(other.cell(0))); };
    const bool precedes_data =
        is_first || (std::count(dated.begin() + best, dated.begin() + place, true) <= 2 &&
                     (!names_time || (row.cells != rows[best].cells &&
                                      std::ranges::none_of(rows.subspan(best, place - best), starts_with_time))));
    const std::tuple merit(names_time && 2 * names > width, 2 * names > width, names_time, names,
                           precedes_data ? row.block : 0);
    const bool wins_ties = precedes_data && !row.cells[0].empty() && !is_first && is_label_and_value(rows[best]);
    if (!is_first && (wins_ties ? merit < best_merit : merit <= best_merit)) continue;
    best = place;
    best_merit = merit;
  }
  return best;
}

}  // namespace weft
