#include "store/local/log/logged_rows.hpp"

namespace weft {

void RowsWriter::end_rows(std::string_view strings, size_t layouts) {
  const uint64_t rows_bytes = out_.size() - start_ - sizeof(uint64_t);
  std::memcpy(out_.data() + start_, &rows_bytes, sizeof rows_bytes);
  out_.text(strings);
  out_.varint(layouts);
}

void RowsWriter::add_layout(TableId table, std::span<const Field> fields) {
  out_.varint(table);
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
    layout.table = in.varint_up_to(INT32_MAX);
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
