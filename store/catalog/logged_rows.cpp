#include "store/catalog/logged_rows.hpp"

#include <bit>

#include "store/model/vectorized.hpp"

namespace weft {
namespace {

/// For the layout's number, and the tags and bytes of the sensor and the step in time.
constexpr size_t kMostKeyBytes = 5 + 1 + 2 * sizeof(uint64_t);
constexpr size_t kMostValueBytes = 1 + sizeof(uint64_t);

/// For a word whose low bytes are seldom zero. Returns the tag.
inline unsigned write_low_bytes(uint64_t value, char*& to) {
  const size_t bytes = 8 - static_cast<size_t>(std::countl_zero(value | 1U)) / 8;
  std::memcpy(to, &value, sizeof value);
  to += bytes;
  return bytes;
}

/// How to write a word, by how many of its high bytes are zero and then how many of its low ones.
struct alignas(4) Trim {
  uint8_t tag;
  uint8_t bytes;
  uint8_t shift;
};
constexpr auto kTrimsByZeros = [] {
  std::array<std::array<Trim, 8>, 8> trims{};
  for (uint8_t high = 0; high < 8; ++high) {
    for (uint8_t low = 0; low < 8; ++low) {
      const uint8_t bytes = 8 - std::max(high, low);
      trims[high][low] = low > high ? Trim{static_cast<uint8_t>(8 + bytes), bytes, static_cast<uint8_t>(8 * low)}
                                    : Trim{bytes, bytes, 0};
    }
  }
  return trims;
}();

/// Returns the tag.
inline unsigned write_trimmed(uint64_t value, char*& to) {
  const Trim trim = kTrimsByZeros[static_cast<size_t>(std::countl_zero(value | 1U)) / 8]
                                 [static_cast<size_t>(std::countr_zero(value | uint64_t{1} << 63U)) / 8];
  value >>= trim.shift;
  std::memcpy(to, &value, sizeof value);
  to += trim.bytes;
  return trim.tag;
}

/// Returns the end of what it wrote. A row's sensor and its step from `time` are its first pair of words.
WEFT_VECTORIZED char* write_rows(std::span<const Batch::Row> rows, std::span<const uint64_t> values,
                                 const SensorId* sensors, Time time, char* to) {
  for (size_t number = 0; number < rows.size(); ++number) {
    const Batch::Row& row = rows[number];
    const uint64_t* value = values.data() + row.first_value;
    const size_t size = (number + 1 < rows.size() ? rows[number + 1].first_value : values.size()) - row.first_value;
    uint32_t layout = row.layout;
    for (; layout >= 0x80; layout >>= 7U) *to++ = static_cast<char>(layout | 0x80U);
    *to++ = static_cast<char>(layout);

    char* tags = to;
    to += (size + 3) / 2;
    const uint64_t step = static_cast<uint64_t>(row.time) - static_cast<uint64_t>(std::exchange(time, row.time));
    unsigned tag = write_low_bytes(number_of(sensors[row.sensor]), to);
    *tags++ = static_cast<char>(tag | write_low_bytes(zigzag(static_cast<int64_t>(step)), to) << 4U);
    for (size_t left = size; left > 1; left -= 2) {
      tag = write_trimmed(*value++, to);
      *tags++ = static_cast<char>(tag | write_trimmed(*value++, to) << 4U);
    }
    if (size % 2 != 0) *tags = static_cast<char>(write_trimmed(*value, to));
  }
  return to;
}

}  // namespace

const RowCursor::Trims RowCursor::kTrims = [] {
  Trims trims{};
  for (size_t tag = 1; tag < 16; ++tag) {
    const size_t bytes = tag <= 8 ? tag : tag - 8;
    trims.masks[tag] = UINT64_MAX >> (64 - 8 * bytes);
    trims.factors[tag] = uint64_t{1} << (tag <= 8 ? 0 : 64 - 8 * bytes);
    trims.bytes[tag] = bytes;
  }
  return trims;
}();

void RowsWriter::add_rows(std::span<const Batch::Row> rows, std::span<const uint64_t> values,
                          std::span<const SensorId> sensors) {
  if (rows.empty()) return;
  char* const room = out_.extend(rows.size() * kMostKeyBytes + (values.size() - rows[0].first_value) * kMostValueBytes);
  out_.truncate(write_rows(rows, values, sensors.data(), time_, room) - out_.data());
  time_ = rows.back().time;
}

void RowsWriter::end_rows(std::string_view strings, size_t layouts) {
  std::memset(out_.extend(kRowsPaddingBytes), 0, kRowsPaddingBytes);
  const uint64_t rows_bytes = out_.size() - start_ - sizeof(uint64_t);
  std::memcpy(out_.data() + start_, &rows_bytes, sizeof rows_bytes);
  out_.text(strings);
  out_.varint(layouts);
}

void RowsWriter::add_layout(TableId table, std::span<const Field> fields) {
  out_.id(table);
  out_.varint(fields.size());
  for (const Field field : fields) out_.varint(field.word);
}

void RowsReader::read_batch(ByteReader& in) {
  rows_ = in.raw(in.fixed<uint64_t>());
  strings_ = in.text();
  layouts_.resize(in.count());
  fields_.clear();
  layout_ends_.clear();
  for (LoggedLayout& layout : layouts_) {
    layout.table = in.id<TableId>();
    for (size_t left = in.count(); left > 0; --left) {
      const Field field{static_cast<uint32_t>(in.varint_up_to(INT32_MAX))};
      expect(field.type() != ValueType::Null && field.type() <= ValueType::String, "a known type");
      fields_.push_back(field);
    }
    layout_ends_.push_back(fields_.size());
  }
  for (size_t i = 0, start = 0; i < layouts_.size(); start = layout_ends_[i++]) {
    layouts_[i].fields = std::span(fields_).subspan(start, layout_ends_[i] - start);
  }
}

void end_commit(std::string_view catalog_changes, ByteWriter& out) {
  out.raw(catalog_changes);
  out.fixed<uint64_t>(catalog_changes.size());
}

CommitParts split_commit(std::string_view content) {
  expect(content.size() >= sizeof(uint64_t), "a whole commit");
  const size_t end = content.size() - sizeof(uint64_t);
  const auto changes_bytes = ByteReader(content.substr(end)).fixed<uint64_t>();
  expect(changes_bytes <= end, "catalog changes inside the commit");
  return {content.substr(0, end - changes_bytes), content.substr(end - changes_bytes, changes_bytes)};
}

}  // namespace weft
