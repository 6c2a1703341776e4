#include "query/endpoints.hpp"

#include "query/queries.hpp"
#include "query/request/page_answer.hpp"

namespace weft {
namespace {

std::unique_ptr<Answer> answer(Store& store, const QueryRequest& request, Endpoint endpoint, const CallDefaults& call,
                               std::unique_ptr<Result> (*select)(Store&, Query, const Resources&)) {
  request.parameters.allow_only(parameter_names(endpoint));
  auto [query, resources, presentation, cursors] = parse_request(request, call);
  return answer_with_page(select(store, std::move(query), resources), presentation, std::move(cursors));
}

}  // namespace

std::unique_ptr<Answer> answer_readings(Store& store, const QueryRequest& request) {
  return answer(store, request, Endpoint::Readings, {.name = "readings"}, select_readings);
}

std::unique_ptr<Answer> answer_summaries(Store& store, const QueryRequest& request) {
  const auto select = [](Store& from, Query query, const Resources& resources) {
    query.of_summaries = true;
    return select_readings(from, std::move(query), resources);
  };
  return answer(store, request, Endpoint::Summaries, {.name = "summaries", .order = KeyOrder::BySensor}, select);
}

std::unique_ptr<Answer> answer_latest(Store& store, const QueryRequest& request) {
  const bool narrow = request.parameters.one("versions") || request.parameters.one("table") == kEveryTable;
  const CallDefaults call{"latest", narrow ? Shape::Narrow : Shape::Rows, KeyOrder::BySensor};
  return answer(store, request, Endpoint::Latest, call, select_latest);
}

std::unique_ptr<Answer> answer_sensors(Store& store, const QueryRequest& request) {
  return answer(store, request, Endpoint::Sensors, {.name = "sensors"}, select_sensors);
}

}  // namespace weft
