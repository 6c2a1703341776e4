#include <algorithm>
#include <numeric>

#include "columnar/arrow/messages.hpp"
#include "columnar/bitmap.hpp"
#include "columnar/table_writer.hpp"
#include "store/model/batch.hpp"

namespace weft::columnar {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using ipc::DataType;

constexpr size_t padded(size_t bytes) { return (bytes + 7) / 8 * 8; }

ipc::TimeUnit unit_named(Duration unit) {
  if (unit == 1) return ipc::TimeUnit::Nanosecond;
  return unit == kMicrosecond ? ipc::TimeUnit::Microsecond : ipc::TimeUnit::Millisecond;
}

std::pair<DataType, flatbuffers::Offset<void>> add_type(Builder& builder, const Field& field) {
  switch (field.type) {
    case Type::Bool:
      return {DataType::Bool, ipc::CreateEmpty(builder).Union()};
    case Type::Int:
    case Type::Uint:
      return {DataType::Int, ipc::CreateInt(builder, 64, field.type == Type::Int).Union()};
    case Type::Float:
      return {DataType::FloatingPoint, ipc::CreateFloatingPoint(builder, ipc::Precision::Double).Union()};
    case Type::Timestamp:
      return {DataType::Timestamp,
              ipc::CreateTimestampDirect(builder, unit_named(field.unit), field.zone.c_str()).Union()};
    default:
      return {DataType::Utf8, ipc::CreateEmpty(builder).Union()};
  }
}

/// Lays out one batch's body. Numbers are not copied until it is appended, so their arrays must last until then.
class Body {
 public:
  void clear() {
    nodes_.clear();
    buffers_.clear();
    sources_.clear();
    made_.clear();
    size_bytes_ = 0;
  }

  void add(Type type, const Array& array) {
    const std::span<const uint64_t> values = array.values;
    const size_t nulls =
        array.present.empty() ? 0 : values.size() - std::reduce(array.present.begin(), array.present.end(), 0U);
    nodes_.emplace_back(values.size(), nulls);
    add_made(
        [&] { append_bitmap(std::span<const uint8_t>(array.present).first(nulls == 0 ? 0 : values.size()), made_); });
    if (type == Type::Bool) {
      add_made([&] { append_bitmap(values, made_); });
    } else if (type == Type::Label) {
      add_made([&] { append_numbers(values.size(), [&](size_t row) { return values[row]; }); });
    } else if (type == Type::Text) {
      add_texts(values.size(), [&](size_t row) { return stored_text(array.strings, values[row]); });
    } else {
      add_buffer(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
  }

  void add_labels(std::span<const std::string_view> labels) {
    nodes_.emplace_back(labels.size(), 0);
    add_buffer(nullptr, 0);
    add_texts(labels.size(), [&](size_t row) { return labels[row]; });
  }

  flatbuffers::Offset<ipc::RecordBatch> describe(Builder& builder) const {
    return ipc::CreateRecordBatchDirect(builder, nodes_.front().length(), &nodes_, &buffers_);
  }

  void append_to(std::string& out) const {
    const char* made = made_.data();
    for (size_t place = 0; place < buffers_.size(); ++place) {
      const size_t size = buffers_[place].length();
      out.append(sources_[place] != nullptr ? sources_[place] : std::exchange(made, made + size), size);
      out.append(padded(size) - size, '\0');
    }
  }

  [[nodiscard]] size_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] size_t held_bytes() const { return made_.capacity() + buffers_.capacity() * 32; }

 private:
  void add_buffer(const char* source, size_t size) {
    buffers_.emplace_back(size_bytes_, size);
    sources_.push_back(source);
    size_bytes_ += padded(size);
  }

  /// A buffer of what `make` appends to `made_`.
  void add_made(auto make) {
    const size_t start = made_.size();
    make();
    add_buffer(nullptr, made_.size() - start);
  }

  void append_numbers(size_t count, auto number_at) {
    made_.resize(made_.size() + count * sizeof(uint32_t));
    char* const start = made_.data() + made_.size() - count * sizeof(uint32_t);
    for (size_t row = 0; row < count; ++row) {
      const uint32_t number = number_at(row);
      std::memcpy(start + row * sizeof(number), &number, sizeof(number));
    }
  }

  void add_texts(size_t count, auto text_at) {
    size_t end = 0;
    add_made(
        [&] { append_numbers(count + 1, [&](size_t row) { return row == 0 ? 0 : end += text_at(row - 1).size(); }); });
    if (end > INT32_MAX) fail(Fault::TooLarge, "a column has over 2 GiB of names; select fewer sensors");
    add_made([&] {
      for (size_t row = 0; row < count; ++row) made_ += text_at(row);
    });
  }

  std::vector<ipc::FieldNode> nodes_;
  std::vector<ipc::BufferRange> buffers_;
  std::vector<const char*> sources_;  ///< Of each buffer; null if it is the next in `made_`.
  std::string made_;
  size_t size_bytes_ = 0;
};

class ArrowWriter final : public TableWriter {
 public:
  explicit ArrowWriter(Schema schema) : schema_(std::move(schema)) {}

  void begin(std::string& out) override {
    append_schema(out);
    for (size_t place = 0; place < schema_.fields.size(); ++place) {
      if (schema_.fields[place].type != Type::Label) continue;
      Body body;
      body.add_labels(schema_.fields[place].labels);
      append_message(ipc::CreateDictionaryBatch(builder_, place, body.describe(builder_)), body, out);
    }
  }

  void write(std::span<const Array> arrays, std::string& out) override {
    body_.clear();
    for (size_t place = 0; place < arrays.size(); ++place) body_.add(schema_.fields[place].type, arrays[place]);
    append_message(body_.describe(builder_), body_, out);
  }

  void end(std::string& out) override {
    append_number(out, kContinuation);
    append_number(out, uint32_t{0});
  }

  [[nodiscard]] size_t size_bytes() const override { return body_.held_bytes(); }

 private:
  void append_schema(std::string& out) {
    const auto no_children = builder_.CreateVector(std::vector<flatbuffers::Offset<ipc::Field>>());
    std::vector<flatbuffers::Offset<ipc::Field>> fields;
    for (const Field& field : schema_.fields) {
      const auto name = builder_.CreateString(field.name);
      const auto [type, details] = add_type(builder_, field);
      flatbuffers::Offset<ipc::DictionaryEncoding> dictionary;
      if (field.type == Type::Label) {
        dictionary = ipc::CreateDictionaryEncoding(builder_, fields.size(), ipc::CreateInt(builder_, 32, true));
      }
      fields.push_back(ipc::CreateField(builder_, name, field.nullable, type, details, dictionary, no_children));
    }
    std::vector<flatbuffers::Offset<ipc::KeyValue>> metadata;
    for (const auto& [key, value] : schema_.metadata) {
      metadata.push_back(ipc::CreateKeyValueDirect(builder_, key.c_str(), value.c_str()));
    }
    append_message(ipc::CreateSchemaDirect(builder_, ipc::Endianness::Little, &fields, &metadata), Body(), out);
  }

  template <typename Header>
  void append_message(flatbuffers::Offset<Header> header, const Body& body, std::string& out) {
    builder_.Finish(ipc::CreateMessage(builder_, ipc::Version::V5, ipc::MessageHeaderTraits<Header>::enum_value,
                                       header.Union(), body.size_bytes()));
    const size_t size = builder_.GetSize();
    append_number(out, kContinuation);
    append_number<uint32_t>(out, padded(size));
    out.append(reinterpret_cast<const char*>(builder_.GetBufferPointer()), size).append(padded(size) - size, '\0');
    builder_.Clear();
    body.append_to(out);
  }

  Schema schema_;
  Builder builder_;
  Body body_;
};

}  // namespace

std::unique_ptr<TableWriter> arrow_writer(Schema schema) { return std::make_unique<ArrowWriter>(std::move(schema)); }

}  // namespace weft::columnar
