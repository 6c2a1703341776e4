#include "store/clickhouse/server/series_rows.hpp"

#include <random>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

namespace weft::clickhouse {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63U;

// Where things lie in the bytes of a cell, which end with its text, and of a finding, which end with its cell.
constexpr size_t kVersionAt = 8;
constexpr size_t kPurgedAt = 16;
constexpr size_t kKindAt = 17;
constexpr size_t kTextAt = 26;
constexpr size_t kArrivalsAt = 8;
constexpr size_t kCellAt = 16;

/// The highest byte comes first, so that bytes sort as numbers do.
void write_sortable(uint64_t number, ByteWriter& out) { out.fixed(__builtin_bswap64(number)); }
uint64_t read_sortable(ByteReader& in) { return __builtin_bswap64(in.fixed<uint64_t>()); }
std::string sortable_sql(std::string_view bytes, size_t at) {
  return fmt::format("reinterpretAsUInt64(reverse(substring({}, {}, 8)))", bytes, at + 1);
}

End opposite(End end) { return end == End::Newest ? End::Oldest : End::Newest; }

/// The bits to flip in a time, so that it is greatest at `end`.
uint64_t time_mask(End end) { return end == End::Newest ? kSignBit : ~kSignBit; }

void write_cell(const VersionedCell& cell, End end, ByteWriter& out) {
  write_sortable(static_cast<uint64_t>(cell.time) ^ time_mask(end), out);
  write_sortable(cell.version, out);
  out.fixed(cell.is_purged);
  out.fixed(cell.value.type);
  out.fixed(cell.value.bits);
  out.raw(cell.value.text);
}

VersionedCell read_cell(ByteReader in, End end) {
  const VersionedCell cell{static_cast<Time>(read_sortable(in) ^ time_mask(end)),
                           read_sortable(in),
                           in.fixed<uint8_t>() != 0,
                           {in.fixed<ValueType>(), in.fixed<uint64_t>(), in.rest()}};
  expect(cell.value.type <= ValueType::String, "a known kind of cell from ClickHouse");
  return cell;
}

/// ClickHouse's state of `max` of strings, for what `write` adds. The size counts a closing zero.
void write_text_state(ByteWriter& out, const auto& write) {
  const size_t start = out.size();
  out.extend(sizeof(int32_t));
  write();
  out.fixed('\0');
  const auto size = static_cast<int32_t>(out.size() - start - sizeof(int32_t));
  std::memcpy(out.data() + start, &size, sizeof size);
}

std::string state_bytes(std::string_view column, size_t text_at, bool needs_text) {
  const std::string bytes = fmt::format("finalizeAggregation({})", column);
  return needs_text ? bytes : fmt::format("substring({}, 1, {})", bytes, text_at);
}

}  // namespace

void add_series_row(const SeriesName& name, const SeriesState& state, ByteWriter& rows) {
  rows.text(name.table);
  rows.text(name.sensor);
  rows.text(name.column);
  rows.fixed(true);  // A state of `max` of numbers starts by saying that it has one.
  rows.fixed(state.last_version);
  rows.fixed(state.arrivals);
  for (const End end : {End::Newest, End::Oldest}) {
    const SeriesState::AtEnd& at = state.at(end);
    write_text_state(rows, [&] {
      if (at.cell) write_cell(*at.cell, end, rows);
    });
    write_text_state(rows, [&] {
      if (!at.finding) return;
      write_sortable(at.finding->number, rows);
      write_sortable(at.finding->arrivals, rows);
      write_cell(at.finding->cell, end, rows);
    });
  }
}

void add_series_rows(std::string_view cells, ByteWriter& rows) {
  struct Ends {
    Version last_version = 0;
    VersionedCell newest;
    VersionedCell oldest{.time = kMaxTime};
  };
  boost::unordered_flat_map<std::string_view, Ends, TextHash> series;  // By the bytes of their three names.
  for (ByteReader in(cells); !in.at_end();) {
    const char* start = in.rest().data();
    for (int name = 0; name < 3; ++name) in.text();
    Ends& ends = series[std::string_view(start, in.rest().data())];
    const auto time = in.fixed<Time>();
    const auto type = in.fixed<ValueType>();
    const auto [float_bits, other_bits] = in.fixed<std::array<uint64_t, 2>>();
    const Value value{type, float_bits | other_bits, in.text()};
    const VersionedCell cell{time, in.fixed<Version>(), false, value};
    // Among equal versions the later row wins, as it does in the stored tables.
    const auto overwrites = [&](const VersionedCell& old) { return time == old.time && cell.version >= old.version; };
    if (time > ends.newest.time || overwrites(ends.newest)) ends.newest = cell;
    if (time < ends.oldest.time || overwrites(ends.oldest)) ends.oldest = cell;
    ends.last_version = std::max(ends.last_version, cell.version);
  }
  const uint64_t arrival = new_arrival();
  for (const auto& [names, ends] : series) {
    ByteReader in(names);
    add_series_row({in.text(), in.text(), in.text()}, {ends.last_version, arrival, {ends.newest}, {ends.oldest}}, rows);
  }
}

SeriesRow take_series_row(ByteReader& rows) {
  const char* start = rows.rest().data();
  const SeriesName name{rows.text(), rows.text(), rows.text()};
  rows.raw(sizeof(bool) + sizeof(Version) + sizeof(uint64_t));
  for (int state = 0; state < 4; ++state) rows.raw(rows.fixed<uint32_t>());
  return {{start, rows.rest().data()}, name.sensor};
}

uint64_t new_arrival() {
  thread_local std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

std::string end_columns(End end, bool needs_text) { return state_bytes(column_of(end), kTextAt, needs_text); }

std::optional<VersionedCell> read_end(Rows& rows, End end) {
  const std::string_view bytes = rows.text();
  return bytes.empty() ? std::nullopt : std::optional(read_cell(ByteReader(bytes), end));
}

std::string state_columns(End end, bool needs_text) {
  return fmt::format("finalizeAggregation(arrivals), {}, {}, {}", end_columns(opposite(end), false),
                     end_columns(end, needs_text),
                     state_bytes(fmt::format("{}_finding", column_of(end)), kCellAt + kTextAt, needs_text));
}

SeriesState read_state(Rows& rows, End end, std::string& text) {
  SeriesState state{.arrivals = rows.fixed<uint64_t>()};
  state.at(opposite(end)).cell = read_end(rows, opposite(end));
  text = rows.text();
  const size_t cell_size = text.size();
  text += rows.text();
  ByteReader in(text);
  if (cell_size > 0) state.at(end).cell = read_cell(ByteReader(in.raw(cell_size)), end);
  if (!in.at_end()) state.at(end).finding = {read_sortable(in), read_sortable(in), read_cell(in, end)};
  return state;
}

std::string outermost_cell(End end, bool needs_text) {
  return fmt::format("{0}(time), {1}(ver, time), {1}(kind, time), {1}(num, time), {1}(bits, time), {2}",
                     end == End::Newest ? "max" : "min", end == End::Newest ? "argMax" : "argMin",
                     !needs_text          ? "''"
                     : end == End::Newest ? "argMax(str, time)"
                                          : "argMin(str, time)");
}

namespace bytes_sql {

std::string cell_time(std::string_view cell, End end) {
  return fmt::format("toInt64(bitXor({}, {}))", sortable_sql(cell, 0), time_mask(end));
}

std::string cell_version(std::string_view cell) { return sortable_sql(cell, kVersionAt); }

std::string cell_kind(std::string_view cell) {
  return fmt::format("reinterpretAsUInt8(substring({}, {}, 1))", cell, kKindAt + 1);
}

std::string finding_number(std::string_view finding) { return sortable_sql(finding, 0); }

std::string finding_cell(std::string_view finding) {
  return fmt::format("substring({}, {}, {})", finding, kCellAt + 1, kTextAt);
}

std::string finds_all_purged(std::string_view finding, std::string_view arrivals) {
  return fmt::format("(reinterpretAsUInt8(substring({}, {}, 1)) != 0 AND {} = {})", finding, kCellAt + kPurgedAt + 1,
                     sortable_sql(finding, kArrivalsAt), arrivals);
}

}  // namespace bytes_sql
}  // namespace weft::clickhouse
