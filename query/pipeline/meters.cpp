#include "query/pipeline/meters.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "store/model/stretches.hpp"

namespace weft {
namespace {

/// How many readings before the range are searched for a number. A column of text must not cost all its history.
constexpr uint32_t kLookBack = 64;

/// Between integers it is exact.
Value rise(const Value& from, const Value& to) {
  const long double difference = to.to_long_double() - from.to_long_double();
  if (from.type != ValueType::Float && to.type != ValueType::Float && difference < 0x1p63L) {
    return Value::of_int(static_cast<int64_t>(difference));
  }
  return Value::of_float(std::min<long double>(difference, std::numeric_limits<double>::max()));
}

bool is_reset(double high, double reading) { return reading * 10 < high * 9; }

Value step(Value& high, const Value& reading) {
  if (high.type == ValueType::Float && reading.type == ValueType::Float) {  // The same rule, for the usual case.
    const double from = high.as_float();
    const double to = reading.as_float();
    if (to >= from || is_reset(from, to)) high.bits = reading.bits;
    if (to >= from) return Value::of_float(std::min(to - from, std::numeric_limits<double>::max()));
    return Value::of_float(is_reset(from, to) ? to : 0);
  }
  if (high.is_null()) high = reading;
  if (std::is_gteq(compare(reading, high))) return rise(std::exchange(high, reading), reading);
  return is_reset(high.to_double(), reading.to_double()) ? high = reading : rise(reading, reading);
}

}  // namespace

Meters::Meters(Source& source, const std::vector<uint32_t>& sensors, Time start)
    : metered_(source.plan().shown_columns) {
  for (const Output& output : source.plan().aggregation->outputs) {
    if (output.aggregate.input == Aggregate::Input::Steps) metered_[output.column] = true;
  }
  start_from_outside(source, sensors);
  const TimeRange earlier =
      source.plan().selection.times.intersection(beyond({start, start}, EdgeRequest::End::Newest));
  Source::Reader reader(source, {sensors, earlier});
  while (const auto read = reader.next()) steps(read->chunk);
}

void Meters::start_from_outside(Source& source, const std::vector<uint32_t>& sensors) {
  constexpr auto kNewest = EdgeRequest::End::Newest;
  const TimeRange outside = beyond(source.plan().selection.times, kNewest);
  // Returns the sensors that had text.
  const auto start_from = [&](const Chunk& chunk) {
    std::vector<uint32_t> unsure;
    for (const Column& column : chunk.columns) {
      for (size_t cell = 0; metered_[column.id] && cell < column.size(); ++cell) {
        const uint32_t sensor = chunk.sensors[column.rows[cell]];
        if (column.types[cell] == ValueType::String) {
          unsure.push_back(sensor);
        } else {
          highs_[{sensor, column.id}] = column.value(cell);
        }
      }
    }
    return unsure;
  };
  std::vector<uint32_t> unsure = start_from(source.nearest(sensors, outside, kNewest));
  std::ranges::sort(unsure);
  unsure.erase(std::unique(unsure.begin(), unsure.end()), unsure.end());
  const size_t batch = std::max<size_t>(1, source.stage_bytes() / (kLookBack * metered_.size() * sizeof(Value)));
  for (size_t first = 0; first < unsure.size(); first += batch) {
    const std::vector some(unsure.data() + first, unsure.data() + std::min(first + batch, unsure.size()));
    start_from(source.nearest(some, outside, kNewest, kLookBack));
  }
}

Chunk Meters::steps(const Chunk& chunk) {
  Chunk result{chunk.sensors, chunk.times, {}};
  for (const Column& column : chunk.columns) {
    if (!metered_[column.id]) continue;
    Column stepped{.id = column.id};
    stepped.resize(column.size());
    size_t count = 0;
    for_each_sensor(chunk, column, [&](uint32_t sensor, size_t first, size_t end) {
      Value& high = highs_[{sensor, column.id}];
      for (size_t cell = first; cell < end; ++cell) {
        const Value reading{column.types[cell], column.bits[cell], {}};
        if (!reading.is_number()) continue;
        const Value risen = step(high, reading);
        stepped.rows[count] = column.rows[cell];
        stepped.types[count] = risen.type;
        stepped.bits[count++] = risen.bits;
      }
    });
    stepped.resize(count);
    if (count != 0) result.columns.push_back(std::move(stepped));
  }
  return result;
}

}  // namespace weft
