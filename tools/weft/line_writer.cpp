#include "tools/weft/line_writer.hpp"

#include <algorithm>

#include "query/output/line_text.hpp"
#include "store/model/names.hpp"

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
  const auto family_in = [&](Field field) { return family_of(batch.name_text(batch.columns()[field.column()])); };
  for (const Batch::Layout& layout : batch.layouts()) {
    size_t& room = room_bytes_.emplace_back();
    auto& family = families_.emplace_back(family_in(batch.fields(layout).front()));
    for (const Field field : batch.fields(layout)) {
      room += keys_[field.column()].size() + kNumberBytes;
      if (family != family_in(field)) family.reset();
    }
  }
}

size_t LineWriter::frame_bytes(const Batch::Row& row) const { return series_[row.sensor].size() + kNumberBytes + 2; }

void LineWriter::append(const Batch::Row& row, bool stays_open, Buffer<char>& out) {
  const size_t start = out.size();
  const std::string_view series = is_open_ ? std::string_view() : series_[row.sensor];
  out.resize(start + frame_bytes(row) + room_bytes_[row.layout]);
  char* at = std::ranges::copy(series, out.data() + start).out;
  const uint64_t* bits = &batch_.values()[row.first_value];
  for (const Field field : batch_.fields(batch_.layouts()[row.layout])) {
    at = std::ranges::copy(keys_[field.column()], at).out;
    Value value{field.type(), *bits++, {}};
    if (value.type == ValueType::String) {
      value.text = stored_text(batch_.strings(), value.bits);
      const auto size = at - out.data();
      out.resize(out.size() + 2 * value.text.size());
      at = out.data() + size;
    }
    at = write_line_value(at, value);
  }
  if (!is_open_) out[start + series.size()] = ' ';  // For the first field's comma.
  is_open_ = stays_open;
  if (!stays_open) {
    *at++ = ' ';
    at = write_signed(at, row.time);
    *at++ = '\n';
  }
  out.resize(at - out.data());
}

}  // namespace weft
