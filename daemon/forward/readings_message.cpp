#include "daemon/forward/readings_message.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "store/local/codec/column_codec.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::forward {
namespace {

// Each is held in a decoded column, and then in a batch.
constexpr size_t kBytesPerRow = 40;
constexpr size_t kBytesPerCell = 32;

size_t text_bytes(const Column& column, size_t cell) {
  return column.types[cell] == ValueType::String ? static_cast<uint32_t>(column.bits[cell]) : 0;
}

size_t text_bytes(const Column& column) {
  size_t bytes = 0;
  for (size_t cell = 0; !column.strings.empty() && cell < column.size(); ++cell) bytes += text_bytes(column, cell);
  return bytes;
}

/// A name, and why the readings that have it are refused, if they are.
struct Name {
  std::string_view text;
  std::optional<std::string> problem;
  uint32_t slot = 0;
};

Name read_name(ByteReader& in, std::string_view kind, size_t most_bytes) {
  Name name{in.text()};
  if (const auto problem = name_problem(name.text, most_bytes)) {
    name.problem = fmt::format("the {} {} {}", kind, in_quotes(name.text), *problem);
  }
  return name;
}

class ChunkReader {
 public:
  ChunkReader(const ReadingRules& rules, Batch& batch, Report& report)
      : rules_(rules), batch_(batch), report_(report), room_bytes_(rules.most_unpacked_bytes) {}

  void read(ByteReader& in) {
    table_ = read_name(in, "table", rules_.limits.name_bytes);
    expect(!table_.text.empty(), "a table to have a name");
    if (batch_.tables().empty() || batch_.tables().back().table != table_.text) {
      batch_.add_table({rules_.space, std::string(table_.text)});
    }
    table_.slot = batch_.tables().size() - 1;
    const SensorRuns runs = read_keys(in);
    read_columns(in, runs);
    sort_cells_by_row();
    for (size_t run = 0, row = 0; run < sensors_.size(); ++run) {
      for (const size_t end = row + runs.lengths()[run]; row < end; ++row) add_row(sensors_[run], row);
    }
  }

 private:
  struct Cell {
    uint32_t column;
    uint32_t position;
  };

  /// Counts memory before it is taken.
  uint64_t take(uint64_t count, size_t bytes_each) {
    if (count > room_bytes_ / bytes_each) {
      fail(Fault::TooLarge, "the message is too large for the receiver's memory budget");
    }
    room_bytes_ -= count * bytes_each;
    return count;
  }

  SensorRuns read_keys(ByteReader& in) {
    sensors_.resize(take(in.count(), sizeof(Name)));
    Buffer<uint32_t> lengths;
    size_t rows = 0;
    for (Name& sensor : sensors_) {
      sensor = read_name(in, "sensor", rules_.limits.id_bytes);
      try {
        rules_.check_sensor(batch_.tables().back(), sensor.text);
      } catch (const Error& error) {
        sensor.problem = error.what();
      }
      sensor.slot = batch_.add_sensor(table_.slot, sensor.text);
      lengths.push_back(take(in.varint_up_to(INT32_MAX), kBytesPerRow));
      expect(lengths.back() > 0, "a sensor to have a row");
      rows += lengths.back();
    }
    expect(rows > 0 && rows <= INT32_MAX, "a chunk to have rows");
    SensorRuns runs(std::move(lengths));
    times_.resize(rows);
    decode_integers(in, runs.lengths(), times_);
    return runs;
  }

  void read_columns(ByteReader& in, const SensorRuns& runs) {
    column_names_.resize(take(in.count(), sizeof(Name) + sizeof(Column)));
    columns_.clear();
    std::set<std::string_view> seen;
    for (Name& name : column_names_) {
      name = read_name(in, "column", rules_.limits.name_bytes);
      expect(!name.text.empty() && canonical_column(name.text) == name.text, "a column's canonical name");
      expect(seen.insert(name.text).second, "a column to come once");
      name.slot = batch_.add_column(table_.slot, name.text);
      batch_.add_unit(name.slot, in.text());
      const size_t cells = take(in.varint_up_to(runs.rows()), kBytesPerCell);
      const size_t text = take(in.varint(), 1);
      expect(cells > 0, "a column to have a cell");
      columns_.push_back(decode_column(in, cells, runs, text));
      expect(text_bytes(columns_.back()) == text, "as much text as was stated");
    }
  }

  void sort_cells_by_row() {
    row_ends_.assign(times_.size() + 1, 0);
    for (const Column& column : columns_) {
      for (const uint32_t row : column.rows) ++row_ends_[row + 1];
    }
    std::partial_sum(row_ends_.begin(), row_ends_.end(), row_ends_.begin());
    cells_.resize(row_ends_.back());
    for (uint32_t column = 0; column < columns_.size(); ++column) {
      const Buffer<uint32_t>& rows = columns_[column].rows;
      for (uint32_t cell = 0; cell < rows.size(); ++cell) cells_[row_ends_[rows[cell]]++] = {column, cell};
    }
  }

  void add_row(const Name& sensor, size_t row) {
    const auto time = static_cast<Time>(times_[row]);
    const auto refuse = [&](std::string_view reason) {
      batch_.abandon_row();
      report_.refuse(0, [&] { return describe_refusal(table_.text, sensor.text, time, reason); }, sensor.text);
    };
    if (table_.problem || sensor.problem) return refuse(table_.problem ? *table_.problem : *sensor.problem);
    const size_t first = row == 0 ? 0 : row_ends_[row - 1];
    expect(first < row_ends_[row], "a row to have a cell");
    for (size_t cell = first; cell < row_ends_[row]; ++cell) {
      const Name& column = column_names_[cells_[cell].column];
      const Value value = columns_[cells_[cell].column].value(cells_[cell].position);
      expect(value.type != ValueType::Float || std::isfinite(value.as_float()), "a finite float");
      expect(value.type != ValueType::Bool || value.bits <= 1, "a bool");
      if (column.problem) return refuse(*column.problem);
      if (value.text.size() > rules_.limits.string_bytes) {
        return refuse(fmt::format("a string is longer than the limit of {} bytes", rules_.limits.string_bytes));
      }
      batch_.add_cell(column.slot, value);
    }
    batch_.end_row(sensor.slot, time, 0);
    ++report_.accepted;
  }

  const ReadingRules& rules_;
  Batch& batch_;
  Report& report_;
  size_t room_bytes_;
  Name table_;
  std::vector<Name> sensors_;
  std::vector<Name> column_names_;
  Buffer<uint64_t> times_;
  std::vector<Column> columns_;
  Buffer<uint32_t> row_ends_;  ///< In `cells_`.
  Buffer<Cell> cells_;
};

}  // namespace

std::vector<size_t> unpacked_bytes_by_row(const Chunk& chunk) {
  std::vector<size_t> bytes(chunk.size(), kBytesPerRow);
  for (const Column& column : chunk.columns) {
    for (size_t cell = 0; cell < column.size(); ++cell) {
      bytes[column.rows[cell]] += kBytesPerCell + text_bytes(column, cell);
    }
  }
  return bytes;
}

size_t unpacked_bytes(const Chunk& chunk) {
  size_t bytes = chunk.size() * kBytesPerRow;
  for (const Column& column : chunk.columns) bytes += column.size() * kBytesPerCell + text_bytes(column);
  return bytes;
}

void write_readings(std::string_view table, const TableView& view, const Selection& selection, const Chunk& chunk,
                    ByteWriter& out) {
  Buffer<uint32_t> lengths;
  for (size_t row = 0; row < chunk.size(); row += lengths.back()) lengths.push_back(chunk.end_of_sensor(row) - row);
  const SensorRuns runs(std::move(lengths));
  out.text(table);
  out.varint(runs.lengths().size());
  for (size_t row = 0; const uint32_t length : runs.lengths()) {
    out.text(view.sensor_name(selection.sensors[chunk.sensors[row]]));
    out.varint(length);
    row += length;
  }
  encode_times({reinterpret_cast<const uint64_t*>(chunk.times.data()), chunk.size()}, runs.lengths(), Effort::Quick,
               out);
  out.varint(chunk.columns.size());
  for (const Column& column : chunk.columns) {
    const std::string_view name = view.column_name(selection.columns[column.position]);
    const auto unit = view.units().find(name);
    out.text(name);
    out.text(unit == view.units().end() ? std::string_view() : unit->second);
    out.varint(column.size());
    out.varint(text_bytes(column));
    encode_column(column, runs, Effort::Quick, out);
  }
}

void read_readings(std::string_view content, const ReadingRules& rules, Batch& batch, Report& report) {
  ChunkReader reader(rules, batch, report);
  for (ByteReader in(content); !in.at_end();) reader.read(in);
}

std::string describe_refusal(std::string_view table, std::string_view sensor, Time time, std::string_view reason) {
  return fmt::format("sensor {} of table {} at {}: {}", in_quotes(sensor), in_quotes(table), format_time(time), reason);
}

}  // namespace weft::forward
