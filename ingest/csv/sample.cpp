#include "ingest/csv/sample.hpp"

#include <algorithm>
#include <utility>

#include "ingest/csv/cells.hpp"
#include "ingest/csv/row.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr size_t kSampleRows = 300;
constexpr size_t kSampleCells = 60'000;

}  // namespace

std::string SampleRow::joined(std::span<const size_t> places) const {
  std::string room;
  return std::string(joined_cells(*this, places, ' ', room));
}

size_t SampleRow::filled_cells() const { return cells.size() - std::ranges::count(cells, ""); }

size_t SampleRow::numeric_cells() const {
  return std::ranges::count_if(cells,
                               [](const std::string& cell) { return csv_number(cell, '.') || csv_number(cell, ','); });
}

std::vector<SampleRow> sample_rows(std::string_view text, char separator, const WriteOptions& options) {
  const Limits& limits = options.limits;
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
    if (line < options.csv.header_line && (2 * rows.size() >= kSampleRows || 2 * cells >= kSampleCells)) continue;
    cells += row.cells().size();
    if (row.cells().empty() || static_cast<size_t>(at - start) > limits.record_bytes) {
      ++block;
      continue;
    }
    rows.push_back({std::vector<std::string>(row.cells().size()), start, at, line, line + row.lines(), block});
    std::ranges::transform(row.cells(), rows.back().cells.begin(), trimmed);
  }
  return rows;
}

bool mostly(Sample rows, size_t place, const std::function<bool(std::string_view)>& test) {
  size_t passed = 0;
  size_t tested = 0;
  for (const SampleRow& row : rows) {
    if (std::ranges::none_of(row.cell(place), is_digit)) continue;
    ++tested;
    passed += test(row.cell(place)) ? 1 : 0;
  }
  return passed > 0 && 2 * passed >= tested;
}

bool holds_dates(Sample rows, size_t place, const CsvTimes& times) {
  return mostly(rows, place, [&](std::string_view cell) { return times.is_date(cell); });
}

}  // namespace weft
