#include "columnar/parquet/value_decoder.hpp"

#include <algorithm>

namespace weft::columnar {
namespace {

using parquet::Encoding;
using parquet::Physical;

bool can_hold(Encoding::type encoding, const ParquetField& field) {
  switch (encoding) {
    case Encoding::PLAIN:
      return true;
    case Encoding::PLAIN_DICTIONARY:
    case Encoding::RLE_DICTIONARY:
      return field.physical != Physical::BOOLEAN;
    case Encoding::RLE:
      return field.physical == Physical::BOOLEAN;
    case Encoding::DELTA_BINARY_PACKED:
      return field.physical == Physical::INT32 || field.physical == Physical::INT64;
    case Encoding::DELTA_LENGTH_BYTE_ARRAY:
      return field.physical == Physical::BYTE_ARRAY;
    case Encoding::DELTA_BYTE_ARRAY:
      return field.physical == Physical::BYTE_ARRAY || field.physical == Physical::FIXED_BYTES;
    case Encoding::BYTE_STREAM_SPLIT:
      return field.cell.width > 0;
    default:
      return false;
  }
}

}  // namespace

std::string_view ValueDecoder::take_plain(std::string_view& bytes) const {
  return take(bytes, field_.cell.width > 0 ? field_.cell.width : take<uint32_t>(bytes));
}

void ValueDecoder::set_dictionary(std::string_view bytes, uint32_t entries) {
  const size_t width = field_.cell.width;
  expect(entries <= bytes.size() / (width > 0 ? width : sizeof(uint32_t)),
         "a dictionary claims more entries than it has");
  dictionary_ = bytes;
  entries_ = entries;
  if (width > 0) return;
  auto* starts = reinterpret_cast<uint32_t*>(entry_starts_.make_room(entries * sizeof(uint32_t)));
  for (uint32_t index = 0; index < entries; ++index) {
    starts[index] = dictionary_.size() - bytes.size();
    take_plain(bytes);
  }
  starts_ = starts;
}

Value ValueDecoder::entry(uint32_t index) const {
  expect(index < entries_, "an index lies outside its dictionary");
  std::string_view bytes = dictionary_.substr(field_.cell.width > 0 ? index * field_.cell.width : starts_[index]);
  return field_.cell.value_of(take_plain(bytes));
}

void ValueDecoder::start_page(Encoding::type encoding, std::string_view bytes) {
  if (!can_hold(encoding, field_)) {
    fail_as_unsupported(fmt::format("the encoding {} for {}", to_string(encoding), to_string(field_.physical)));
  }
  encoding_ = encoding == Encoding::PLAIN_DICTIONARY ? Encoding::RLE_DICTIONARY : encoding;
  bytes_ = bytes;
  is_open_ = false;
  place_ = 0;
}

void ValueDecoder::open_page() {
  is_open_ = true;
  if (encoding_ == Encoding::RLE_DICTIONARY) {
    const auto bits = take<uint8_t>(bytes_);
    runs_ = {bytes_, bits};
  } else if (encoding_ == Encoding::RLE) {
    const auto size = take<uint32_t>(bytes_);
    runs_ = {take(bytes_, size), 1};
  } else if (encoding_ == Encoding::DELTA_BINARY_PACKED) {
    numbers_ = DeltaDecoder(bytes_);
  } else if (encoding_ == Encoding::DELTA_LENGTH_BYTE_ARRAY) {
    numbers_ = DeltaDecoder(bytes_);
    bytes_ = numbers_.following();
  } else if (encoding_ == Encoding::DELTA_BYTE_ARRAY) {
    prefixes_ = DeltaDecoder(bytes_);
    numbers_ = DeltaDecoder(prefixes_.following());
    bytes_ = numbers_.following();
    last_text_.clear();
  }
}

void ValueDecoder::read(std::span<Value> values) {
  if (values.empty()) return;
  if (!is_open_) open_page();
  const CellLayout& cell = field_.cell;
  const auto fill = [&](auto next) { std::ranges::generate(values, next); };
  switch (encoding_) {
    case Encoding::RLE_DICTIONARY:
      return fill([&] { return entry(runs_.next()); });
    case Encoding::RLE:
      return fill([&] { return Value::of_bool(runs_.next() != 0); });
    case Encoding::DELTA_BINARY_PACKED:
      return fill([&] {
        const uint64_t number = numbers_.next();
        return cell.value_of({reinterpret_cast<const char*>(&number), cell.width});
      });
    case Encoding::DELTA_LENGTH_BYTE_ARRAY:
      return fill([&] { return cell.value_of(take(bytes_, static_cast<uint32_t>(numbers_.next()))); });
    case Encoding::DELTA_BYTE_ARRAY:
      return read_with_prefixes(values);
    case Encoding::BYTE_STREAM_SPLIT:
      return read_split(values);
    default:
      if (field_.physical == Physical::BOOLEAN) return fill([&] { return Value::of_bool(bit_at(bytes_, place_++)); });
      return fill([&] { return cell.value_of(take_plain(bytes_)); });
  }
}

/// Each text is the start of the one before, and then bytes of its own.
void ValueDecoder::read_with_prefixes(std::span<Value> values) {
  uint64_t total = 0;
  uint64_t last_size = last_text_.size();
  auto [prefixes, suffixes, bytes] = std::tuple(prefixes_, numbers_, bytes_);
  for (size_t count = 0; count < values.size(); ++count) {
    const auto prefix = static_cast<uint32_t>(prefixes.next());
    expect(prefix <= last_size, "a text shares more than the one before it has");
    total += last_size = prefix + take(bytes, static_cast<uint32_t>(suffixes.next())).size();
    expect(field_.cell.width == 0 || last_size == field_.cell.width, "a value has the wrong width");
  }
  char* at = built_.make_room(total);
  std::string_view last = last_text_;
  for (Value& value : values) {
    char* const start = at;
    at += last.copy(at, static_cast<uint32_t>(prefixes_.next()));
    at = std::ranges::copy(take(bytes_, static_cast<uint32_t>(numbers_.next())), at).out;
    last = {start, at};
    value = field_.cell.value_of(last);
  }
  last_text_ = last;
}

/// The page has every value's first byte, then every second one, and so on.
void ValueDecoder::read_split(std::span<Value> values) {
  const size_t width = field_.cell.width;
  const size_t count = bytes_.size() / width;
  expect(bytes_.size() % width == 0 && place_ + values.size() <= count, "a page has too few values");
  char* at = built_.make_room(values.size() * width);
  for (Value& value : values) {
    for (size_t byte = 0; byte < width; ++byte) at[byte] = bytes_[byte * count + place_];
    value = field_.cell.value_of({at, width});
    at += width;
    ++place_;
  }
}

}  // namespace weft::columnar
