#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow_generated.h>

#include "columnar/file_bytes.hpp"

namespace weft::columnar {

/// What stands before the length of each message.
constexpr uint32_t kContinuation = 0xFFFFFFFF;

/// Copies it out, since the verifier lets a vector's elements be misaligned.
template <typename Element, typename Stored>
Element element_of(const flatbuffers::Vector<Stored>* vector, size_t place) {
  expect(vector != nullptr && place < vector->size(), "a batch does not fit its schema");
  Element element;
  std::memcpy(static_cast<void*>(&element), vector->Data() + place * sizeof(Element), sizeof(Element));
  return element;
}

/// The verified messages of an IPC stream or an IPC file. Throws Fault::Invalid.
class ArrowMessages {
 public:
  /// A batch of rows, or of a dictionary's entries.
  struct Batch {
    const ipc::RecordBatch& header;
    std::string_view body;
    const ipc::DictionaryBatch* dictionary;
  };

  ArrowMessages(std::string_view file, std::pmr::memory_resource& memory);

  [[nodiscard]] const ipc::Schema& schema() const { return *schema_; }
  [[nodiscard]] size_t schema_bytes() const { return schema_bytes_; }
  /// Good until the next call. A dictionary comes before the rows that use it.
  std::optional<Batch> next();
  /// Once `next` has given all: whether the file says that it ends there. A stream need not.
  [[nodiscard]] bool has_end_mark() const { return has_end_mark_; }
  void rewind();

 private:
  /// Null at the end of a stream.
  const ipc::Message* take_message(std::string_view& bytes, Scratch& room);
  /// False after the last.
  bool go_to_next_block();

  std::string_view file_;
  std::string_view first_;  ///< In a stream, what follows the schema.
  std::string_view rest_;
  Scratch schema_room_;
  Scratch message_room_;
  const ipc::Schema* schema_ = nullptr;
  size_t schema_bytes_ = 0;
  const ipc::Footer* footer_ = nullptr;  ///< Null in a stream.
  size_t next_block_ = 0;
  uint64_t block_bytes_ = 0;  ///< Of those gone to so far.
  bool has_end_mark_ = false;
};

}  // namespace weft::columnar
