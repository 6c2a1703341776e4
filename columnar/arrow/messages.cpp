#include "columnar/arrow/messages.hpp"

namespace weft::columnar {
namespace {

constexpr std::string_view kFileMark = "ARROW1";

template <typename Root>
const Root* verified(std::string_view bytes, Scratch& room) {
  auto* aligned = reinterpret_cast<uint8_t*>(room.make_room(bytes.size()));
  bytes.copy(reinterpret_cast<char*>(aligned), bytes.size());
  flatbuffers::Verifier verifier(aligned, bytes.size());
  expect(verifier.VerifyBuffer<Root>(nullptr), "its metadata makes no sense");
  const Root* root = flatbuffers::GetRoot<Root>(aligned);
  if (root->version() < ipc::Version::V4 || root->version() > ipc::Version::V5) {
    fail_as_unsupported(fmt::format("version {} of Arrow's metadata", static_cast<int>(root->version()) + 1));
  }
  return root;
}

size_t count_of(const flatbuffers::Vector<const ipc::Block*>* blocks) { return blocks == nullptr ? 0 : blocks->size(); }

}  // namespace

ArrowMessages::ArrowMessages(std::string_view file, std::pmr::memory_resource& memory)
    : file_(file), schema_room_(memory), message_room_(memory) {
  if (file.starts_with(kFileMark)) {
    expect(file.size() > 2 * kFileMark.size() + 4 && file.ends_with(kFileMark),
           "it does not end as an Arrow file does");
    const size_t end = file.size() - kFileMark.size() - 4;
    schema_bytes_ = load<uint32_t>(file.substr(end));
    footer_ = verified<ipc::Footer>(slice(file, end - schema_bytes_, schema_bytes_), schema_room_);
    schema_ = footer_->schema();
    has_end_mark_ = true;
  } else if (file.starts_with("\xFF\xFF\xFF\xFF")) {
    first_ = file;
    const ipc::Message* message = take_message(first_, schema_room_);
    schema_ = message == nullptr ? nullptr : message->header_as_Schema();
    schema_bytes_ = file.size() - first_.size();
  } else {
    fail(Fault::Invalid, "the data does not start as Arrow does; check format");
  }
  expect(schema_ != nullptr, "it has no schema");
  if (schema_->endianness() != ipc::Endianness::Little) fail_as_unsupported("big-endian numbers");
  rewind();
}

void ArrowMessages::rewind() {
  rest_ = first_;
  next_block_ = 0;
  block_bytes_ = 0;
}

const ipc::Message* ArrowMessages::take_message(std::string_view& bytes, Scratch& room) {
  if (bytes.empty()) return nullptr;
  expect(take<uint32_t>(bytes) == kContinuation, "a message does not start as it should");
  const auto size = take<uint32_t>(bytes);
  if (size > 0) return verified<ipc::Message>(take(bytes, size), room);
  if (!bytes.empty()) fail(Fault::Invalid, "more follows the end of the Arrow stream; send each stream on its own");
  has_end_mark_ = true;
  return nullptr;
}

bool ArrowMessages::go_to_next_block() {
  const size_t dictionaries = count_of(footer_->dictionaries());
  if (next_block_ == dictionaries + count_of(footer_->record_batches())) return false;
  const auto block = next_block_ < dictionaries
                         ? element_of<ipc::Block>(footer_->dictionaries(), next_block_)
                         : element_of<ipc::Block>(footer_->record_batches(), next_block_ - dictionaries);
  ++next_block_;
  rest_ = slice(file_, block.offset(), static_cast<uint64_t>(block.body_length()) + block.metadata_length());
  block_bytes_ += rest_.size();
  expect(block_bytes_ <= file_.size(), "its batches overlap");
  return true;
}

std::optional<ArrowMessages::Batch> ArrowMessages::next() {
  if (footer_ != nullptr && !go_to_next_block()) return std::nullopt;
  const ipc::Message* message = take_message(rest_, message_room_);
  expect(message != nullptr || footer_ == nullptr, "a batch is missing");
  if (message == nullptr) return std::nullopt;
  const ipc::DictionaryBatch* dictionary = message->header_as_DictionaryBatch();
  const ipc::RecordBatch* header = dictionary != nullptr ? dictionary->data() : message->header_as_RecordBatch();
  expect(header != nullptr && header->length() >= 0, "a message is no batch");
  return Batch{*header, take(rest_, message->body_length()), dictionary};
}

}  // namespace weft::columnar
