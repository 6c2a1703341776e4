#include "columnar/arrow/fields.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "columnar/file_bytes.hpp"
#include "store/model/names.hpp"

namespace weft::columnar {
namespace {

using Kind = CellLayout::Kind;
using ipc::DataType;

constexpr std::string_view kBadType = "a column's type makes no sense";

template <typename Details>
const Details& details_of(const ipc::Field& field) {
  expect(field.type() != nullptr, kBadType);
  return *static_cast<const Details*>(field.type());
}

size_t width_of(int bits, int least_bits, int most_bits) {
  expect(bits >= least_bits && bits <= most_bits && std::has_single_bit(static_cast<unsigned>(bits)), kBadType);
  return bits / 8;
}

Duration length_of(ipc::TimeUnit unit) {
  constexpr std::array<Duration, 4> kUnits{kSecond, kMillisecond, kMicrosecond, 1};
  expect(static_cast<size_t>(unit) < kUnits.size(), kBadType);
  return kUnits[static_cast<size_t>(unit)];
}

CellLayout layout_of(const ipc::Int& integer) {
  return {integer.is_signed() ? Kind::Signed : Kind::Unsigned, width_of(integer.bits(), 8, 64)};
}

std::string_view description_of(DataType type) {
  switch (type) {
    case DataType::Binary:
    case DataType::LargeBinary:
    case DataType::FixedSizeBinary:
    case DataType::BinaryView:
      return "binary data";
    case DataType::Interval:
      return "intervals";
    case DataType::Duration:
      return "durations";
    case DataType::Struct:
      return "structs";
    case DataType::Map:
      return "maps";
    case DataType::Union:
      return "unions";
    case DataType::RunEndEncoded:
      return "run-end encoded values";
    default:
      return "lists";
  }
}

/// Not counting those of its children, nor the text of views.
size_t buffers_of(const ipc::Field& field) {
  switch (field.type_type()) {
    case DataType::Null:
    case DataType::RunEndEncoded:
      return 0;
    case DataType::Struct:
    case DataType::FixedSizeList:
      return 1;
    case DataType::Union:
      return details_of<ipc::Union>(field).mode() == ipc::UnionMode::Dense ? 2 : 1;
    case DataType::Binary:
    case DataType::LargeBinary:
    case DataType::Utf8:
    case DataType::LargeUtf8:
    case DataType::ListView:
    case DataType::LargeListView:
      return 3;
    default:
      return 2;
  }
}

std::pair<Type, ArrayLayout> type_of(const ipc::Field& field) {
  const auto fixed = [](Type type, CellLayout cell) { return std::pair(type, ArrayLayout{.cell = cell}); };
  switch (field.type_type()) {
    case DataType::Null:
      return {Type::Null, {}};
    case DataType::Bool:
      return fixed(Type::Bool, {Kind::Bit});
    case DataType::Int: {
      const auto& integer = details_of<ipc::Int>(field);
      return fixed(integer.is_signed() ? Type::Int : Type::Uint, layout_of(integer));
    }
    case DataType::FloatingPoint: {
      const auto precision = static_cast<unsigned>(details_of<ipc::FloatingPoint>(field).precision());
      expect(precision <= static_cast<unsigned>(ipc::Precision::Double), kBadType);
      return fixed(Type::Float, {Kind::Float, size_t{2} << precision});
    }
    case DataType::Decimal: {
      const auto& decimal = details_of<ipc::Decimal>(field);
      expect(std::abs(int64_t{decimal.scale()}) <= CellLayout::kMaxScale, kBadType);
      return fixed(Type::Decimal, {Kind::Decimal, width_of(decimal.bits(), 32, 256), decimal.scale()});
    }
    case DataType::Date: {
      const bool counts_days = details_of<ipc::Date>(field).unit() == ipc::DateUnit::Day;
      return fixed(Type::Date,
                   counts_days ? CellLayout{Kind::Ticks, 4, kDay} : CellLayout{Kind::Ticks, 8, kMillisecond});
    }
    case DataType::Time: {
      const auto& time = details_of<ipc::Time>(field);
      return fixed(Type::TimeOfDay, {Kind::Ticks, width_of(time.bits(), 32, 64), length_of(time.unit())});
    }
    case DataType::Timestamp:
      return fixed(Type::Timestamp, {Kind::Ticks, 8, length_of(details_of<ipc::Timestamp>(field).unit())});
    case DataType::Utf8:
      return {Type::Text, {ArrayLayout::Kind::Offsets32}};
    case DataType::LargeUtf8:
      return {Type::Text, {ArrayLayout::Kind::Offsets64}};
    case DataType::Utf8View:
      return {Type::Text, {ArrayLayout::Kind::Views}};
    default:
      return {Type::Unsupported, {}};
  }
}

class SchemaReader {
 public:
  // Many tables may point to one string, which is copied for each.
  explicit SchemaReader(size_t size_bytes) : text_bytes_left_(16 * size_bytes) {}

  ArrowSchema read(const ipc::Schema& source) {
    if (source.fields() != nullptr) {
      for (const ipc::Field* field : *source.fields()) add(*field);
    }
    result_.schema.metadata = metadata_in(source.metadata());
    return std::move(result_);
  }

 private:
  std::string text_of(const flatbuffers::String* text) {
    if (text == nullptr) return {};
    expect(text->size() <= text_bytes_left_, "it claims more bytes than it has");
    text_bytes_left_ -= text->size();
    return text->str();
  }

  Metadata metadata_in(const flatbuffers::Vector<flatbuffers::Offset<ipc::KeyValue>>* pairs) {
    Metadata metadata;
    if (pairs == nullptr) return metadata;
    for (const ipc::KeyValue* pair : *pairs) metadata[text_of(pair->key())] = text_of(pair->value());
    return metadata;
  }

  void add(const ipc::Field& source) {
    ArrowField& place = result_.fields.emplace_back(next_);
    count_arrays(source);
    Field& field = result_.schema.fields.emplace_back(Field{text_of(source.name())});
    std::tie(field.type, place.layout) = type_of(source);
    if (field.type == Type::Timestamp) field.zone = text_of(details_of<ipc::Timestamp>(source).zone());
    if (field.type == Type::Unsupported) field.description = description_of(source.type_type());

    // An extension gives its cells a meaning of its own: those of pandas' periods are no plain numbers.
    const std::string extension = metadata_in(source.metadata())["ARROW:extension:name"];
    if (extension == "arrow.uuid" && source.type_type() == DataType::FixedSizeBinary) {
      field.type = Type::Uuid;
      place.layout.cell = {Kind::Bytes, 16};
    } else if (!extension.empty() && extension != "arrow.json") {
      field.type = Type::Unsupported;
      field.description = "the extension type " + in_quotes(extension);
    }
    if (const ipc::DictionaryEncoding* dictionary = source.dictionary()) {
      const ipc::Int* index = dictionary->index_type();
      place.dictionary = dictionary->id();
      place.entries =
          std::exchange(place.layout, {.cell = index == nullptr ? CellLayout{Kind::Signed, 4} : layout_of(*index)});
    }
  }

  /// The verifier has bounded its depth.
  void count_arrays(const ipc::Field& field) {
    const DataType type = field.type_type();
    if (type == DataType::NONE || type > DataType::MAX) fail_as_unsupported("a type that is newer than Arrow 1.5");
    if (++next_.node > kMaxFields) fail(Fault::TooLarge, "the file has more than {} columns", kMaxFields);
    if (field.dictionary() != nullptr) {
      next_.first_buffer += 2;
      return;
    }
    next_.first_buffer += buffers_of(field);
    if (type == DataType::Utf8View || type == DataType::BinaryView) ++next_.views_before;
    if (field.children() == nullptr) return;
    for (const ipc::Field* child : *field.children()) count_arrays(*child);
  }

  ArrowSchema result_;
  ArrowField next_;
  size_t text_bytes_left_;
};

}  // namespace

ArrowSchema read_schema(const ipc::Schema& source, size_t size_bytes) { return SchemaReader(size_bytes).read(source); }

}  // namespace weft::columnar
