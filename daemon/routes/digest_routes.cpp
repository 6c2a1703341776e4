#include <chrono>
#include <map>

#include <xxhash.h>

#include "daemon/routes/catalog_json.hpp"
#include "daemon/routes/route_table.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using std::chrono::year_month;

/// Stands for one month's cells. It is a sum of their hashes, so how they are stored makes no difference.
struct Digest {
  uint64_t cells = 0;
  uint64_t sum = 0;
  TimeRange times = TimeRange::none();
};

uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

/// Each bit of the result depends on all of `bits`, and no two give the same.
uint64_t mixed(uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return bits ^ bits >> 31U;
}

class MonthlyDigests {
 public:
  MonthlyDigests(const TableView& view, const Selection& selection) : view_(view), selection_(selection) {}

  void add(const Chunk& chunk) {
    keys_.resize(chunk.size());
    for (size_t row = 0; row < chunk.size();) {
      const uint64_t sensor = hash_of(view_.sensor_name(selection_.sensors[chunk.sensors[row]]));
      for (const size_t end = chunk.end_of_sensor(row); row < end; ++row) keys_[row] = mixed(sensor + chunk.times[row]);
    }
    for (const Column& column : chunk.columns) {
      const uint64_t name = hash_of(view_.column_name(selection_.columns[column.position]));
      for (size_t cell = 0; cell < column.size(); ++cell) {
        const uint32_t row = column.rows[cell];
        const ValueType type = column.types[cell];
        const uint64_t value = type == ValueType::String ? hash_of(column.value(cell).text) : column.bits[cell];
        Digest& digest = digest_at(chunk.times[row]);
        digest.sum += mixed(mixed(keys_[row] + name + static_cast<uint64_t>(type)) + value);
        ++digest.cells;
      }
    }
  }

  [[nodiscard]] const std::map<year_month, Digest>& months() const { return months_; }

 private:
  Digest& digest_at(Time time) {
    if (last_ != nullptr && last_->times.contains(time)) return *last_;
    const std::chrono::year_month_day day(
        std::chrono::floor<std::chrono::days>(std::chrono::sys_time(std::chrono::nanoseconds(time))));
    last_ = &months_[day.year() / day.month()];
    last_->times.extend({time, time});
    return *last_;
  }

  const TableView& view_;
  const Selection& selection_;
  std::map<year_month, Digest> months_;
  Digest* last_ = nullptr;
  Buffer<uint64_t> keys_;  ///< By row.
};

TimeRange times_in(const Parameters& parameters) {
  const TimeContext context{.now = system_time()};
  TimeRange times;
  if (const auto from = parameters.one("from")) times.first = parse_time(*from, context);
  if (const auto to = parameters.one("to")) times.last = shifted(parse_time(*to, context), -1);
  return times;
}

Response digests(const Request& request) {
  const Parameters& parameters = request.parameters;
  const auto view = request.store.read({std::string(parameters.one("namespace").value_or(kDefaultNamespace)),
                                        std::string(parameters.one("table").value_or(kDefaultTable))});
  Selection selection{view->sensors({}), {}, times_in(parameters)};
  reserve(request, 2 * selection.sensors.size() * sizeof(SensorId));
  selection.columns = view->columns_of(selection.sensors);
  MonthlyDigests found(*view, selection);
  if (!selection.columns.empty() && selection.times.first <= selection.times.last) {
    const auto scan =
        view->scan({.selection = selection, .any_order = true, .may_split_rows = true, .stop = request.stop});
    while (const auto step = scan->next()) found.add(step->chunk);
  }
  return json_response([&](JsonWriter& json) {
    json.key("months").begin_array();
    for (const auto& [month, digest] : found.months()) {
      json.begin_object().key("month");
      json.string(fmt::format("{}-{:02}", static_cast<int>(month.year()), static_cast<unsigned>(month.month())));
      json.key("cells").number(digest.cells).key("digest").string(fmt::format("{:016x}", digest.sum)).end_object();
    }
    json.end_array().key("now").number(system_time()).key("deleted").number(view->settings().deleted_cells);
    write_settings(view->settings(), view->units(), json.key("settings").begin_object());
    json.end_object();
  });
}

}  // namespace

void add_digest_routes(std::vector<Route>& table) {
  const std::vector<std::string_view> parameters{"namespace", "table", "from", "to"};
  table.push_back({"GET", "/v1/digests", Need::Read, Lane::Query, digests, parameters});
}

}  // namespace weft
