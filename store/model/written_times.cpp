#include "store/model/written_times.hpp"

namespace weft {

std::vector<WrittenTimes> written_times(const Batch& batch) {
  constexpr uint32_t kNone = UINT32_MAX;
  std::vector<WrittenTimes> written;
  std::vector<uint32_t> last_of_sensor(batch.sensors().size(), kNone);
  for (const Batch::Row& row : batch.rows()) {
    uint32_t& last = last_of_sensor[row.sensor];
    if (last != kNone && written[last].times.overlaps({shifted(row.time, -kHour), shifted(row.time, kHour)})) {
      written[last].times.extend({row.time, row.time});
    } else {
      last = written.size();
      written.push_back({row.sensor, {row.time, row.time}});
    }
  }
  return written;
}

}  // namespace weft
