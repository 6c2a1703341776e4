#include "ingest/overwrites.hpp"

#include <algorithm>
#include <utility>

#include "ingest/text/text.hpp"

namespace weft {
namespace {

constexpr uint32_t kUnknown = ~0U;
constexpr size_t kColumnsPerRow = 4;  ///< Bounds the layouts kept, for bodies in which no two rows are alike.

uint32_t id_of(std::string_view name, boost::unordered_flat_map<uint64_t, uint32_t>& ids) {
  return ids.try_emplace(hash_text(name), ids.size()).first->second;
}

}  // namespace

uint32_t Overwrites::add_layout(const Batch& batch, const Batch::Layout& layout) {
  Layout added{static_cast<uint32_t>(columns_.size()), layout.size, 0};
  for (const Field field : batch.fields(layout)) {
    columns_.push_back(id_of(batch.name_text(batch.columns()[field.column()]), column_ids_));
    const uint64_t bit = uint64_t{1} << (columns_.back() % 64);
    if ((added.column_bits & bit) != 0 && layout.size <= 64) in_order_ = false;  // The row may repeat a key.
    added.column_bits |= bit;
  }
  layouts_.push_back(added);
  return layouts_.size() - 1;
}

void Overwrites::add(const Batch& batch, size_t first_row) {
  std::vector<uint32_t> sensor_of_slot(batch.sensors().size(), kUnknown);
  std::vector<uint32_t> layout_of_slot(batch.layouts().size(), kUnknown);
  if (rows_.empty()) rows_.reserve(std::min(max_rows_, batch.rows().size() - first_row));
  for (const Batch::Row& row : batch.rows().subspan(first_row)) {
    if (rows_.size() >= max_rows_ || columns_.size() >= kColumnsPerRow * max_rows_) return;
    uint32_t& id = sensor_of_slot[row.sensor];
    if (id == kUnknown) id = id_of(batch.name_text(batch.sensors()[row.sensor]), sensor_ids_);
    if (id == sensors_.size()) sensors_.emplace_back();
    uint32_t& layout = layout_of_slot[row.layout];
    if (layout == kUnknown) layout = add_layout(batch, batch.layouts()[row.layout]);
    rows_.push_back({row.time, id, layout});

    Sensor& sensor = sensors_[id];
    if (row.time > sensor.newest) sensor = {row.time, 0};
    if (row.time < sensor.newest || (sensor.column_bits & layouts_[layout].column_bits) != 0) in_order_ = false;
    sensor.column_bits |= layouts_[layout].column_bits;
  }
}

size_t Overwrites::size_bytes() const {
  const size_t ids = sensor_ids_.bucket_count() + column_ids_.bucket_count();
  return ids * sizeof(decltype(sensor_ids_)::value_type) + sensors_.size() * sizeof(Sensor) +
         layouts_.size() * sizeof(Layout) + columns_.size() * sizeof(uint32_t) + rows_.size() * sizeof(Row);
}

uint64_t Overwrites::count() {
  if (in_order_) return 0;
  const auto key = [](const Row& row) { return std::pair(row.sensor, row.time); };
  std::ranges::sort(rows_, {}, key);
  std::vector<size_t> last_group(column_ids_.size());
  uint64_t count = 0;
  for (size_t i = 0, group = 0; i < rows_.size(); ++i) {
    if (i == 0 || key(rows_[i]) != key(rows_[i - 1])) ++group;
    const Layout& layout = layouts_[rows_[i].layout];
    for (const uint32_t column : std::span(columns_).subspan(layout.first_column, layout.size)) {
      if (std::exchange(last_group[column], group) == group) ++count;
    }
  }
  return count;
}

}  // namespace weft
