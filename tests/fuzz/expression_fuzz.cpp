#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "query/expression/parser.hpp"
#include "store/model/error.hpp"

namespace {

using namespace weft;

constexpr std::array<std::string_view, 4> kNames = {"volts", "amps", "grid-out", "state"};

/// The rows from `first` up to `end` of a table whose columns have cells of every type.
Chunk rows_of(uint32_t first, uint32_t end) {
  const std::array values{Value::of_int(kMinTime), Value::of_int(-3),       Value::of_uint(~uint64_t{0}),
                          Value::of_float(1e300),  Value::of_float(-0.5),   Value::of_int(0),
                          Value::of_bool(true),    Value::of_string("run"), Value{}};
  Chunk chunk{Buffer<uint32_t>(end - first, 0), Buffer<Time>(end - first, 0), {}};
  for (uint32_t position = 0; position < kNames.size(); ++position) {
    Column& column = chunk.columns.emplace_back(Column{.position = position});
    for (uint32_t row = first; row < end; ++row) column.append(row - first, values[(row + position) % values.size()]);
  }
  return chunk;
}

}  // namespace

// Any text is refused with an `Error`, or gives each row the same finite number or bool, alone as among the others.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr uint32_t kRows = 9;
  std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    if (text.starts_with('"')) text = split_definition(text).expression;
    const Formula formula = parse_formula(text, kNames);
    const Column together = formula.evaluate(rows_of(0, kRows));
    size_t cell = 0;
    for (uint32_t row = 0; row < kRows; ++row) {
      const Column alone = formula.evaluate(rows_of(row, row + 1));
      if (alone.size() == 0) continue;
      const Value value = alone.value(0);
      require(value.is_number() && std::isfinite(value.to_double()), "a result is a finite number");
      require(cell < together.size() && together.rows[cell] == row && together.value(cell) == value, "rows agree");
      ++cell;
    }
    require(cell == together.size(), "the same rows have a value");
  } catch (const Error& error) {
    require(error.fault() == Fault::Invalid, "bad text is the sender's fault");
  }
  return 0;
}
