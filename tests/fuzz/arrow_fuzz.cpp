#include "tests/fuzz/table_checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::check_table_file(weft::InputFormat::Arrow, data, size);
  return 0;
}
