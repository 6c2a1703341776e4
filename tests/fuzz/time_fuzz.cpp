#include <cstdint>

#include "store/model/error.hpp"
#include "store/model/time_reading.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace weft;
  static const cctz::time_zone kZone = parse_zone("Australia/Lord_Howe");
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const TimeContext& context : {TimeContext{kMinTime, kHour, {}}, TimeContext{kMaxTime, std::nullopt, kZone}}) {
    const TimeReading reading = read_time(text, context);
    if (reading.ok())
      require(read_time(std::to_string(reading.time), {0, 1, {}}).time == reading.time, "a time reads back");
  }
  try {
    const Duration duration = parse_duration(text);
    require(duration >= 0 && parse_duration(format_duration(duration)) == duration, "a duration reads back");
  } catch (const Error& error) {
    require(error.fault() == Fault::Invalid, "bad text is the sender's fault");
  }
  return 0;
}
