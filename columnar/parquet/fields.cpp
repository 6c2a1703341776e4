#include "columnar/parquet/fields.hpp"

#include <cstdlib>
#include <optional>
#include <span>

#include "columnar/file_bytes.hpp"

namespace weft::columnar {
namespace {

using Kind = CellLayout::Kind;
using parquet::Converted;
using parquet::Physical;
using parquet::Repetition;
using parquet::SchemaElement;

/// What a column's annotation says that its bytes are.
struct Meaning {
  Type type = Type::Unsupported;
  int64_t scale = 0;
  bool is_utc = true;
};

Meaning time_meaning(Type type, const parquet::TimeType& time) {
  const auto& unit = time.unit.__isset;
  if (!unit.millis && !unit.micros && !unit.nanos) return {};
  return {type, unit.millis ? kMillisecond : unit.micros ? kMicrosecond : 1, time.is_utc};
}

Meaning meaning_of(const parquet::Logical& logical) {
  const auto& is = logical.__isset;
  if (is.text || is.enumeration || is.json) return {Type::Text};
  if (is.decimal) return {Type::Decimal, logical.decimal.scale};
  if (is.date) return {Type::Date, kDay};
  if (is.time) return time_meaning(Type::TimeOfDay, logical.time);
  if (is.timestamp) return time_meaning(Type::Timestamp, logical.timestamp);
  if (is.integer) return {logical.integer.is_signed ? Type::Int : Type::Uint};
  if (is.always_null) return {Type::Null};
  if (is.unique_id) return {Type::Uuid};
  return {is.float16 ? Type::Float : Type::Unsupported};
}

Meaning meaning_of(int converted, int32_t scale) {
  if (converted == Converted::UTF8 || converted == Converted::ENUM || converted == Converted::JSON) return {Type::Text};
  if (converted == Converted::DECIMAL) return {Type::Decimal, scale};
  if (converted == Converted::DATE) return {Type::Date, kDay};
  if (converted == Converted::TIME_MILLIS) return {Type::TimeOfDay, kMillisecond};
  if (converted == Converted::TIME_MICROS) return {Type::TimeOfDay, kMicrosecond};
  if (converted == Converted::TIMESTAMP_MILLIS) return {Type::Timestamp, kMillisecond};
  if (converted == Converted::TIMESTAMP_MICROS) return {Type::Timestamp, kMicrosecond};
  if (converted >= Converted::UINT_8 && converted <= Converted::UINT_64) return {Type::Uint};
  return {converted >= Converted::INT_8 && converted <= Converted::INT_64 ? Type::Int : Type::Unsupported};
}

Meaning meaning_of(const SchemaElement& element) {
  if (element.__isset.logical) return meaning_of(element.logical);
  if (element.__isset.converted) return meaning_of(element.converted, element.scale);
  if (element.type == Physical::BOOLEAN) return {Type::Bool};
  if (element.type == Physical::INT32 || element.type == Physical::INT64) return {Type::Int};
  if (element.type == Physical::INT96) return {Type::Timestamp};
  return {element.type == Physical::FLOAT || element.type == Physical::DOUBLE ? Type::Float : Type::Unsupported};
}

size_t width_of(const SchemaElement& element) {
  if (element.type == Physical::INT32 || element.type == Physical::FLOAT) return 4;
  if (element.type == Physical::INT64 || element.type == Physical::DOUBLE) return 8;
  if (element.type == Physical::INT96) return 12;
  if (element.type != Physical::FIXED_BYTES) return 0;
  expect(element.type_length > 0, "a column's type makes no sense");
  return element.type_length;
}

/// Nothing if such bytes cannot have that meaning.
std::optional<Kind> kind_of(const Meaning& meaning, Physical::type physical, size_t width) {
  const auto only_if = [](bool fits, Kind kind) { return fits ? std::optional(kind) : std::nullopt; };
  const bool is_integer = physical == Physical::INT32 || physical == Physical::INT64;
  const bool is_fixed = physical == Physical::FIXED_BYTES;
  switch (meaning.type) {
    case Type::Bool:
    case Type::Null:
      return Kind::Bit;
    case Type::Int:
      return only_if(is_integer, Kind::Signed);
    case Type::Uint:
      return only_if(is_integer, Kind::Unsigned);
    case Type::Float:
      return only_if(physical == Physical::FLOAT || physical == Physical::DOUBLE || (is_fixed && width == 2),
                     Kind::Float);
    case Type::Text:
      return only_if(physical == Physical::BYTE_ARRAY, Kind::Bytes);
    case Type::Uuid:
      return only_if(is_fixed && width == 16, Kind::Bytes);
    case Type::Decimal:
      if (std::abs(meaning.scale) > CellLayout::kMaxScale) return std::nullopt;
      return is_integer ? Kind::Decimal : only_if(is_fixed || physical == Physical::BYTE_ARRAY, Kind::BigEndianDecimal);
    case Type::Unsupported:
      return std::nullopt;
    default:
      return physical == Physical::INT96 ? only_if(meaning.scale == 0, Kind::Int96) : only_if(is_integer, Kind::Ticks);
  }
}

std::string description_of(const SchemaElement& element) {
  if (element.children > 0 || element.repetition == Repetition::REPEATED) return "lists, maps or structs";
  if (element.__isset.converted && element.converted == Converted::INTERVAL) return "intervals";
  const bool is_bytes = element.type == Physical::BYTE_ARRAY || element.type == Physical::FIXED_BYTES;
  return is_bytes ? "binary data" : "values of an unknown type";
}

/// Takes a field with all that is nested in it, and returns how many leaves it has.
size_t take_tree(std::span<const SchemaElement>& elements) {
  size_t leaves = 0;
  for (size_t left = 1; left > 0; --left) {
    expect(!elements.empty() && elements.front().children >= 0, "its schema makes no sense");
    left += elements.front().children;
    leaves += elements.front().children == 0 && elements.front().__isset.type ? 1 : 0;
    elements = elements.subspan(1);
  }
  return leaves;
}

void add_field(const SchemaElement& element, ParquetSchema& result) {
  Field& field = result.schema.fields.emplace_back(Field{element.name, Type::Unsupported});
  field.nullable = element.repetition == Repetition::OPTIONAL;
  ParquetField& place = result.fields.emplace_back(ParquetField{result.chunks, element.type, field.nullable});
  const bool is_flat =
      element.children == 0 && element.__isset.type && (field.nullable || element.repetition == Repetition::REQUIRED);
  const Meaning meaning = is_flat ? meaning_of(element) : Meaning{};
  if (const auto kind = kind_of(meaning, element.type, width_of(element))) {
    field.type = meaning.type;
    if (meaning.type == Type::Timestamp && meaning.is_utc) field.zone = "UTC";
    place.cell = {*kind, width_of(element), meaning.scale};
  } else {
    field.description = description_of(element);
  }
}

SchemaElement element_of(const Field& field) {
  SchemaElement element;
  element.name = field.name;
  element.__set_type(physical_type_of(field.type));
  element.__set_repetition(field.nullable ? Repetition::OPTIONAL : Repetition::REQUIRED);
  parquet::Logical logical;
  if (field.type == Type::Text || field.type == Type::Label) {
    logical.__isset.text = true;
    element.__set_converted(Converted::UTF8);
  } else if (field.type == Type::Uint) {
    logical.__isset.integer = true;
    logical.integer.bits = 64;
    element.__set_converted(Converted::UINT_64);
  } else if (field.type == Type::Timestamp) {
    logical.__isset.timestamp = true;
    logical.timestamp.is_utc = true;
    auto& unit = logical.timestamp.unit.__isset;
    unit.nanos = field.unit == 1;
    unit.micros = field.unit == kMicrosecond;
    unit.millis = field.unit == kMillisecond;
    if (!unit.nanos) element.__set_converted(unit.micros ? Converted::TIMESTAMP_MICROS : Converted::TIMESTAMP_MILLIS);
  } else {
    return element;
  }
  element.__set_logical(logical);
  return element;
}

}  // namespace

ParquetSchema read_schema(const parquet::FileMetaData& footer) {
  expect(!footer.schema.empty(), "it has no schema");
  if (footer.schema.size() > kMaxFields) fail(Fault::TooLarge, "the file has more than {} columns", kMaxFields);
  ParquetSchema result;
  for (auto elements = std::span(footer.schema).subspan(1); !elements.empty();) {
    add_field(elements.front(), result);
    result.chunks += take_tree(elements);
  }
  expect(std::ssize(result.fields) == footer.schema.front().children, "its schema makes no sense");
  for (const parquet::KeyValue& pair : footer.metadata) result.schema.metadata[pair.key] = pair.value;
  return result;
}

Physical::type physical_type_of(Type type) {
  if (type == Type::Bool) return Physical::BOOLEAN;
  if (type == Type::Float) return Physical::DOUBLE;
  return type == Type::Text || type == Type::Label ? Physical::BYTE_ARRAY : Physical::INT64;
}

parquet::FileMetaData footer_of(const Schema& schema) {
  parquet::FileMetaData footer;
  footer.version = 2;
  footer.__set_created_by("weft version 1");
  footer.schema.emplace_back().name = "schema";
  footer.schema.back().__set_children(schema.fields.size());
  footer.__isset.column_orders = true;
  for (const Field& field : schema.fields) {
    footer.schema.push_back(element_of(field));
    footer.column_orders.emplace_back().__isset.by_type = true;
  }
  footer.__isset.metadata = !schema.metadata.empty();
  for (const auto& [key, value] : schema.metadata) {
    footer.metadata.emplace_back().key = key;
    footer.metadata.back().__set_value(value);
  }
  return footer;
}

}  // namespace weft::columnar
