#include "tools/weft/line_writer.hpp"

#include <algorithm>

#include "query/output/line_text.hpp"

namespace weft {

LineWriter::LineWriter(const Batch& batch) : batch_(batch) {
  for (const Batch::Name& sensor : batch.sensors()) {
    append_line_table(series_.emplace_back(), batch.tables()[sensor.table].table);
    append_line_sensor(series_.back(), batch.name_text(sensor));
  }
  for (const Batch::Name& column : batch.columns()) {
    append_line_name(keys_.emplace_back(","), batch.name_text(column));
    keys_.back() += '=';
  }
  for (const Batch::Layout& layout : batch.layouts()) {
    size_t& room = room_bytes_.emplace_back(2 * kNumberBytes);
    for (const Field field : batch.fields(layout)) room += keys_[field.column()].size() + kNumberBytes;
  }
}

void LineWriter::append(const Batch::Row& row, std::string& out) {
  const std::string& series = series_[row.sensor];
  size_t room = series.size() + room_bytes_[row.layout];
  if (line_.size() < room) line_.resize(room);
  char* at = std::ranges::copy(series, line_.data()).out;
  const uint64_t* bits = &batch_.values()[row.first_value];
  for (const Field field : batch_.fields(batch_.layouts()[row.layout])) {
    at = std::ranges::copy(keys_[field.column()], at).out;
    Value value{field.type(), *bits++, {}};
    if (value.type == ValueType::String) {
      value.text = stored_text(batch_.strings(), value.bits);
      const auto size = at - line_.data();
      room += 2 * value.text.size();
      if (line_.size() < room) line_.resize(room);
      at = line_.data() + size;
    }
    at = write_line_value(at, value);
  }
  line_[series.size()] = ' ';  // For the first field's comma.
  *at++ = ' ';
  at = write_signed(at, row.time);
  *at++ = '\n';
  out.append(line_.data(), at - line_.data());
}

}  // namespace weft
