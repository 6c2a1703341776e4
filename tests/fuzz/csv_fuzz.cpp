#include "tests/fuzz/parser_checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::check_parser(weft::InputFormat::Csv, data, size);
  return 0;
}
