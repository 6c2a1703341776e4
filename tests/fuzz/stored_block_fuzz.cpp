#include "store/local/codec/block.hpp"
#include "tests/fuzz/store_input.hpp"

namespace weft {
namespace {

void check(const Column& column, size_t cells, size_t rows) {
  require(column.size() == cells, "a column has the cells that it should");
  for (size_t cell = 0; cell < cells; ++cell) {
    require(column.rows[cell] < rows && (cell == 0 || column.rows[cell - 1] < column.rows[cell]), "rows ascend");
    const Value value = column.value(cell);
    require(!value.is_null() && value.type <= ValueType::String, "a cell has a type");
    checksum(value.text);  // Touches every byte.
  }
}

}  // namespace
}  // namespace weft

// A column alone, or a block's head followed by its frames.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  return fuzz_stored(data, size, [](ByteReader& in) {
    if (const uint32_t first_run = in.fixed<uint8_t>(); first_run > 0) {
      const SensorRuns runs({first_run, 1U + in.fixed<uint8_t>()});
      const size_t cells = 1 + in.varint_up_to(runs.rows() - 1);
      return check(decode_column(in, cells, runs), cells, runs.rows());
    }
    const std::string head_bytes = with_checksum(in.text());
    const BlockHead head(head_bytes);
    const BlockKeys keys = head.decode_keys();
    for (const BlockColumn& column : head.columns()) {
      const std::string frame =
          column.frame_bytes == 0 ? "" : with_checksum(in.raw(column.frame_bytes - sizeof(uint64_t)));
      check(decode_block_column(column, frame, keys.runs), column.cells, keys.times.size());
    }
  });
}
