#include <cstddef>
#include <cstdint>
#include <string_view>

#include "daemon/forward/backlog.hpp"
#include "daemon/forward/labels_message.hpp"
#include "daemon/forward/readings_message.hpp"
#include "store/model/error.hpp"

// The content of a message of readings or of labels, or a backlog of the journal. The first byte says which.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  try {
    ByteReader in({reinterpret_cast<const char*>(data), size});
    const auto kind = in.fixed<uint8_t>() % 3;
    if (kind == 1) forward::read_labels(in);
    if (kind == 2) forward::Backlog::read(in);
    if (kind != 0) return 0;
    Batch batch;
    Report report;
    forward::read_readings(in.rest(), {"default", {}, kMiB, [](const TableName&, std::string_view) {}}, batch, report);
    require(report.accepted == batch.rows().size() && batch.size_bytes() <= 2 * kMiB + size, "a bounded batch");
  } catch (const Error& error) {
    require(error.fault() == Fault::Corrupt || error.fault() == Fault::TooLarge, "bad bytes are refused as such");
  }
  return 0;
}
