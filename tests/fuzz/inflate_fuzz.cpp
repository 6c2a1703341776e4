#include <cstdint>

#include "ingest/text/inflater.hpp"
#include "store/model/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  constexpr size_t kLimitBytes = 100'000;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  std::string output;
  try {
    Inflater inflater(input.starts_with('\x28') ? Compression::Zstd : Compression::Gzip, kLimitBytes);
    inflater.append(input.substr(0, size / 2), output);
    inflater.append(input.substr(size / 2), output);
    inflater.finish();
  } catch (const Error& error) {
    require(error.fault() == Fault::Invalid || error.fault() == Fault::TooLarge, "bad data is the sender's fault");
  }
  require(output.size() <= kLimitBytes, "the limit holds");
  return 0;
}
