#include "query/subscription.hpp"

#include <algorithm>

#include "query/output/json_writer.hpp"
#include "query/request/presentation.hpp"
#include "query/request/selector_parameters.hpp"
#include "store/model/attribute_match.hpp"
#include "store/model/if_found.hpp"

namespace weft {

class Subscription::Matcher {
 public:
  Matcher(Store& store, const QueryRequest& request, const TimeContext& clock)
      : store_(store),
        reaches_(request.reaches),
        selectors_(requested_selectors(request, clock)),
        shape_(requested_shape(request)),
        times_(requested_times(request.parameters, clock.zone)),
        memory_(*request.resources.memory) {
    if (shape_ == Shape::Wide) fail(Fault::Invalid, "readings arrive one sensor at a time; use shape=rows or narrow");
    std::ranges::sort(selectors_.sensors.ids);
    if_found([&] { keep_settings(store.read(selectors_.table)->settings()); });
  }

  [[nodiscard]] size_t size_bytes() const { return memory_.bytes(); }

  void append_events(const Batch& batch, std::span<const RefusedRow> refused, size_t most_bytes,
                     std::string& out) const {
    if (std::ranges::find(batch.tables(), selectors_.table) == batch.tables().end()) return;
    std::vector<bool> sensors;
    for (const Batch::Name& sensor : batch.sensors()) {
      sensors.push_back(batch.tables()[sensor.table] == selectors_.table && includes_sensor(batch.name_text(sensor)));
    }
    std::vector<bool> columns;
    for (const Batch::Name& column : batch.columns()) {
      columns.push_back(selectors_.includes_column(settings_, batch.name_text(column)));
    }
    TimeWriter times(times_);
    for (uint32_t place = 0; place < batch.rows().size() && out.size() <= most_bytes; ++place) {
      const Batch::Row& row = batch.rows()[place];
      if (!refused.empty() && refused.front().row == place) {
        refused = refused.subspan(1);
      } else if (sensors[row.sensor] && passes(batch, row)) {
        append_row(batch, row, columns, times, most_bytes, out);
      }
    }
  }

 private:
  void keep_settings(const TableSettings& settings) {
    constexpr size_t kNodeBytes = 96;
    size_t bytes = 0;
    for (const auto& family : settings.families) bytes += kNodeBytes + family.first.size();
    memory_.resize(bytes, "declare fewer families");
    settings_ = settings;
  }

  [[nodiscard]] bool includes_sensor(std::string_view sensor) const {
    const SensorSelector& wanted = selectors_.sensors;
    return sensor.starts_with(wanted.prefix) &&
           (wanted.ids.empty() || std::ranges::binary_search(wanted.ids, sensor)) && selectors_.finds(sensor) &&
           (!reaches_ || reaches_(selectors_.table, sensor)) &&
           (wanted.attributes.empty() ||
            has_attributes(store_.attributes_of(selectors_.table, sensor), wanted.attributes));
  }

  [[nodiscard]] bool passes(const Batch& batch, const Batch::Row& row) const {
    const auto fields = batch.fields(batch.layouts()[row.layout]);
    return std::ranges::all_of(selectors_.conditions, [&](const Condition& condition) {
      for (size_t cell = fields.size(); cell-- > 0;) {
        if (batch.name_text(batch.columns()[fields[cell].column()]) != condition.column) continue;
        return condition.filter.passes(batch.value(row, cell));
      }
      return false;
    });
  }

  void append_row(const Batch& batch, const Batch::Row& row, const std::vector<bool>& columns, TimeWriter& times,
                  size_t most_bytes, std::string& out) const {
    std::optional<JsonWriter> event;
    const auto end_event = [&] {
      if (event) out += "}\n\n";
      event.reset();
    };
    const auto fields = batch.fields(batch.layouts()[row.layout]);
    for (size_t cell = 0; cell < fields.size() && out.size() <= most_bytes; ++cell) {
      if (!columns[fields[cell].column()]) continue;
      if (!event) {
        out += "data: ";
        event.emplace(out).begin_object().key("time").time(row.time, times);
        event->key("sensor").string(batch.name_text(batch.sensors()[row.sensor]));
      }
      const std::string_view column = batch.name_text(batch.columns()[fields[cell].column()]);
      if (shape_ == Shape::Narrow) {
        event->key("column").string(column).key("value").value(batch.value(row, cell));
        end_event();
      } else {
        event->key(column).value(batch.value(row, cell));
      }
    }
    end_event();
  }

  Store& store_;
  decltype(QueryRequest::reaches) reaches_;
  Selectors selectors_;
  Shape shape_;
  TimeStyle times_;
  Reservation memory_;
  TableSettings settings_;
};

Subscription::Subscription(Store& store, const QueryRequest& request) {
  request.parameters.allow_only(parameter_names(Endpoint::Live));
  matcher_ = std::make_unique<Matcher>(store, request, requested_clock(request.parameters, request.resources.now));
}

Subscription::~Subscription() = default;

void Subscription::append_events(const Batch& batch, std::span<const RefusedRow> refused, size_t most_bytes,
                                 std::string& out) const {
  matcher_->append_events(batch, refused, most_bytes, out);
}

size_t Subscription::size_bytes() const { return matcher_->size_bytes(); }

}  // namespace weft
