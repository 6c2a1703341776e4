#include <algorithm>
#include <map>

#include "columnar/annotations.hpp"
#include "columnar/arrow/array_reader.hpp"
#include "columnar/table_reader.hpp"

namespace weft::columnar {
namespace {

/// How many buffers of text follow the batch's `place`th array of views.
size_t text_buffers(const ArrowMessages::Batch& batch, size_t place) {
  const auto count = element_of<uint64_t>(batch.header.variadic_buffer_counts(), place);
  expect(count <= UINT32_MAX, "a batch does not fit its schema");
  return count;
}

/// The entries that a dictionary's batches have given so far.
class Dictionary {
 public:
  Dictionary(const ArrayLayout& layout, std::pmr::memory_resource& memory)
      : layout_(layout), parts_(&memory), ends_(&memory) {}

  void add(const ArrowMessages::Batch& batch) {
    if (!batch.dictionary->is_delta()) ends_.clear();
    if (ends_.size() == parts_.size()) parts_.emplace_back(layout_, *parts_.get_allocator().resource());
    const bool has_views = layout_.kind == ArrayLayout::Kind::Views;
    ArrayReader& part = parts_[ends_.size()];
    part.open(batch, 0, 0, has_views ? text_buffers(batch, 0) : 0);
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + part.size());
  }

  [[nodiscard]] Value at(uint64_t index) const {
    const size_t part = std::ranges::upper_bound(ends_, index) - ends_.begin();
    expect(part < ends_.size(), "an index lies outside its dictionary");
    return parts_[part].at(part == 0 ? index : index - ends_[part - 1]);
  }

 private:
  ArrayLayout layout_;
  std::pmr::vector<ArrayReader> parts_;
  std::pmr::vector<uint64_t> ends_;  ///< Of the parts that are in use.
};

class ArrowReader final : public TableReader {
 public:
  ArrowReader(std::string_view file, std::pmr::memory_resource& memory)
      : memory_(memory), messages_(file, memory), arrays_(&memory) {
    ArrowSchema found = read_schema(messages_.schema(), messages_.schema_bytes());
    fields_ = std::move(found.fields);
    arrays_.reserve(fields_.size());
    for (const ArrowField& field : fields_) arrays_.emplace_back(field.layout, memory);

    uint64_t rows = 0;
    while (const auto batch = messages_.next()) {
      const uint64_t count = batch->dictionary == nullptr ? batch->header.length() : 0;
      expect(!__builtin_add_overflow(rows, count, &rows), "it claims more rows than it has");
    }
    // Other writers may leave the mark out. Weft does so only if its answer is broken off.
    expect(messages_.has_end_mark() || !Annotations::in(found.schema.metadata), "its last batches are missing");
    messages_.rewind();
    describe(std::move(found.schema), rows, file.size());
  }

 private:
  size_t rows_at_hand() override {
    if (!std::exchange(has_started_, true)) list_dictionaries();
    while (row_ == batch_rows_) {
      const auto batch = messages_.next();
      if (!batch) return 0;
      if (batch->dictionary == nullptr) {
        open(*batch);
      } else if (const auto found = dictionaries_.find(batch->dictionary->id()); found != dictionaries_.end()) {
        found->second.add(*batch);
      }
    }
    return batch_rows_ - row_;
  }

  void list_dictionaries() {
    std::map<int64_t, Type> types;
    for (size_t place = 0; place < fields_.size(); ++place) {
      const ArrowField& field = fields_[place];
      if (!field.dictionary || !is_read(place)) continue;
      const Type type = schema().fields[place].type;
      expect(types.try_emplace(*field.dictionary, type).first->second == type, "a dictionary has two types");
      dictionaries_.try_emplace(*field.dictionary, field.entries, memory_);
    }
  }

  void open(const ArrowMessages::Batch& batch) {
    size_t views = 0;
    size_t earlier_text_buffers = 0;
    for (size_t place = 0; place < fields_.size(); ++place) {
      const ArrowField& field = fields_[place];
      for (; views < field.views_before; ++views) earlier_text_buffers += text_buffers(batch, views);
      if (!is_read(place)) continue;
      const bool has_views = field.layout.kind == ArrayLayout::Kind::Views;
      arrays_[place].open(batch, field.node, field.first_buffer + earlier_text_buffers,
                          has_views ? text_buffers(batch, views) : 0);
    }
    row_ = 0;
    batch_rows_ = batch.header.length();
  }

  void read(size_t field, std::span<Value> cells) override {
    for (size_t row = 0; row < cells.size(); ++row) cells[row] = arrays_[field].at(row_ + row);
    if (!fields_[field].dictionary) return;
    const Dictionary& dictionary = dictionaries_.at(*fields_[field].dictionary);
    for (Value& cell : cells) {
      if (!cell.is_null()) cell = dictionary.at(cell.bits);
    }
  }

  void advance(size_t rows) override { row_ += rows; }

  std::pmr::memory_resource& memory_;
  ArrowMessages messages_;
  std::vector<ArrowField> fields_;
  std::pmr::vector<ArrayReader> arrays_;
  std::map<int64_t, Dictionary> dictionaries_;
  bool has_started_ = false;
  uint64_t row_ = 0;
  uint64_t batch_rows_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> open_arrow(std::string_view file, std::pmr::memory_resource& memory) {
  return std::make_unique<ArrowReader>(file, memory);
}

}  // namespace weft::columnar
