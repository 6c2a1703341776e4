#include "columnar/parquet/thrift_bytes.hpp"

#include <algorithm>
#include <memory>

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include "columnar/file_bytes.hpp"
#include "store/model/limits.hpp"

namespace weft::columnar {
namespace {

namespace protocol = apache::thrift::protocol;
using Transport = apache::thrift::transport::TMemoryBuffer;
using Protocol = protocol::TCompactProtocolT<Transport>;

constexpr size_t kMaxFooterBytes = 64 * kMiB;
constexpr size_t kMaxPageHeaderBytes = 16 * kMiB;
/// A footer's lists take no more than this many times its size, once they are read.
constexpr size_t kMostGrowth = 128;

/// Thrift makes room for a list before it reads any of it, so lists are first held to what the bytes could hold.
class Reader final : public Protocol {
 public:
  /// `room` grows by as much as the lists take. Without it there may be none.
  Reader(std::string_view bytes, Scratch* room)
      : Protocol(transport_over(bytes), std::max<int32_t>(bytes.size(), 1), std::max<int32_t>(bytes.size(), 1)),
        most_bytes_(room == nullptr ? 0 : bytes.size() * kMostGrowth),
        room_(room) {}

  /// Returns how many bytes it read.
  size_t read(apache::thrift::TBase& value) {
    try {
      return value.read(this);
    } catch (const apache::thrift::TException&) {
      fail_as_damaged("its metadata makes no sense");
    }
  }

  uint32_t readListBegin_virt(protocol::TType& type, uint32_t& size) override {
    const uint32_t read = readListBegin(type, size);
    // Room is made for the type that the schema gives, whatever the file says. Only a short list is believed.
    const bool is_small = size <= 8 && type != protocol::T_STRUCT;
    list_bytes_ += size * (is_small ? sizeof(std::string) : kLargestElement);
    expect(list_bytes_ <= most_bytes_, "it claims more columns or row groups than it has");
    if (room_ != nullptr) room_->make_room(list_bytes_);
    return read;
  }

 private:
  static constexpr size_t kLargestElement = std::max(sizeof(parquet::ColumnChunk), sizeof(parquet::SchemaElement));

  static std::shared_ptr<Transport> transport_over(std::string_view bytes) {
    return std::make_shared<Transport>(reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size());
  }

  size_t most_bytes_;
  Scratch* room_;
  size_t list_bytes_ = 0;
};

class Writer : public Protocol {
 public:
  Writer() : Protocol(std::make_shared<Transport>()) {}

  void append(const apache::thrift::TBase& value, std::string& out) {
    value.write(this);
    move_to(out);
  }

 protected:
  void move_to(std::string& out) {
    trans_->appendBufferToString(out);
    trans_->resetBuffer();
  }
};

/// Puts row groups that are written already where the footer's one empty list is.
class FooterWriter final : public Writer {
 public:
  FooterWriter(std::string_view row_groups, size_t count, std::string& out)
      : row_groups_(row_groups), count_(count), out_(out) {}

  uint32_t writeListBegin_virt(protocol::TType type, uint32_t size) override {
    if (size > 0) return writeListBegin(type, size);
    const uint32_t written = writeListBegin(type, count_);
    move_to(out_);
    out_ += row_groups_;
    return written;
  }

 private:
  std::string_view row_groups_;
  size_t count_;
  std::string& out_;
};

std::string_view footer_in(std::string_view file) {
  if (file.starts_with("PARE")) fail_as_unsupported("encryption");
  if (!file.starts_with(kParquetMark)) fail(Fault::Invalid, "the data does not start as Parquet does; check format");
  expect(file.size() >= 12 && file.ends_with(kParquetMark), "it does not end as a Parquet file does");
  const size_t end = file.size() - 8;
  const auto size = load<uint32_t>(file.substr(end));
  const std::string_view footer = slice(file, end - size, size);
  if (size > kMaxFooterBytes) fail(Fault::TooLarge, "the file's metadata is over 64 MiB; write larger row groups");
  return footer;
}

}  // namespace

ParquetFooter::ParquetFooter(std::string_view file, std::pmr::memory_resource& memory) : room_(memory) {
  Reader(footer_in(file), &room_).read(metadata_);
  if (metadata_.__isset.encryption) fail_as_unsupported("encryption");
}

parquet::PageHeader take_page_header(std::string_view& bytes) {
  parquet::PageHeader header;
  take(bytes, Reader(bytes.substr(0, kMaxPageHeaderBytes), nullptr).read(header));
  return header;
}

void append_thrift(const apache::thrift::TBase& value, std::string& out) { Writer().append(value, out); }

void append_footer(const parquet::FileMetaData& metadata, std::string_view row_groups, size_t count, std::string& out) {
  const size_t start = out.size();
  FooterWriter(row_groups, count, out).append(metadata, out);
  append_number<uint32_t>(out, out.size() - start);
  out += kParquetMark;
}

}  // namespace weft::columnar
