#include "store/catalog/logged_rows.hpp"

#include <array>

#include "store/model/vectorized.hpp"

namespace weft {
namespace {

// A value's 4-bit tag says which of its bytes are kept: 0 to 8 low ones, or for tags 9 to 15, 1 to 7 high ones.
struct Trim {
  uint64_t mask;
  uint8_t shift;
  uint8_t bytes;
};

constexpr auto kTrims = [] {
  std::array<Trim, 16> trims{};
  for (uint8_t tag = 1; tag < 16; ++tag) {
    const uint8_t bytes = tag <= 8 ? tag : tag - 8;
    trims[tag] = {UINT64_MAX >> (64 - 8 * bytes), static_cast<uint8_t>(tag <= 8 ? 0 : 64 - 8 * bytes), bytes};
  }
  return trims;
}();

/// Returns the tag.
inline unsigned write_trimmed(uint64_t value, char*& to) {
  const unsigned low_bytes = (71 - __builtin_clzll(value | 1U)) / 8;
  const unsigned high_bytes = 8 - __builtin_ctzll(value | uint64_t{1} << 63U) / 8;
  const unsigned is_high = 0U - static_cast<unsigned>(high_bytes < low_bytes);  // A branch would be a coin toss.
  const unsigned bytes = std::min(low_bytes, high_bytes);
  value >>= (64 - 8 * high_bytes) & is_high;
  std::memcpy(to, &value, sizeof value);
  to += bytes;
  return bytes + (8 & is_high);
}

/// Returns the end of what it wrote. The sensor and the step in time are the first pair of words.
WEFT_VECTORIZED char* write_words(uint64_t sensor, uint64_t step, std::span<const uint64_t> values, char* tags) {
  char* to = tags + (values.size() + 3) / 2;
  unsigned tag = write_trimmed(sensor, to);
  *tags++ = static_cast<char>(tag | write_trimmed(step, to) << 4U);
  for (size_t i = 1; i < values.size(); i += 2) {
    tag = write_trimmed(values[i - 1], to);
    *tags++ = static_cast<char>(tag | write_trimmed(values[i], to) << 4U);
  }
  if (values.size() % 2 != 0) *tags = static_cast<char>(write_trimmed(values.back(), to));
  return to;
}

}  // namespace

void RowsWriter::add_row(uint32_t layout, SensorId sensor, Time time, std::span<const uint64_t> values) {
  const auto step =
      static_cast<int64_t>(static_cast<uint64_t>(time) - static_cast<uint64_t>(std::exchange(time_, time)));
  out_.varint(layout);
  char* const room = out_.extend((values.size() + 3) / 2 + (values.size() + 2) * sizeof(uint64_t));
  __builtin_prefetch(room + 1024, 1);
  __builtin_prefetch(values.data() + 128);
  out_.truncate(write_words(number_of(sensor), zigzag(step), values, room) - out_.data());
}

std::string_view RowsReader::read_row(ByteReader& in, RowsWriter::Key& key) {
  const uint64_t layout = in.varint();
  expect(layout < layouts_.size() && !layouts_[layout].fields.empty(), "a known layout");
  const size_t count = layouts_[layout].fields.size();
  const std::string_view tags = in.raw((count + 3) / 2);
  const std::string_view bytes = in.rest();
  uint64_t* word = values_.data();
  size_t used = 0;
  for (const uint8_t pair : tags) {
    for (const Trim& trim : {kTrims[pair & 15U], kTrims[pair >> 4U]}) {
      expect(used + sizeof(uint64_t) <= bytes.size(), "values inside the commit");
      std::memcpy(word, bytes.data() + used, sizeof(uint64_t));
      *word = (*word & trim.mask) << trim.shift;
      ++word;
      used += trim.bytes;
    }
  }
  in.raw(used);
  expect(values_[0] <= INT32_MAX, "a sensor's id");
  key = {static_cast<Time>(static_cast<uint64_t>(key.time) + static_cast<uint64_t>(unzigzag(values_[1]))),
         static_cast<SensorId>(values_[0]), static_cast<uint32_t>(layout)};
  return {reinterpret_cast<const char*>(&values_[2]), count * sizeof(uint64_t)};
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
  for (Layout& layout : layouts_) {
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
    values_.resize(std::max(values_.size(), layouts_[i].fields.size() + 3));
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
