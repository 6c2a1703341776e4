#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "query/request/query_request.hpp"
#include "query/result/answer.hpp"
#include "store/store.hpp"

// The API's reading and deleting calls, without HTTP. All of them may block on the disk, and throw `Error`.

namespace weft {

/// GET /v1/readings and POST /v1/query.
std::unique_ptr<Answer> answer_readings(Store& store, const QueryRequest& request);
/// GET /v1/summaries.
std::unique_ptr<Answer> answer_summaries(Store& store, const QueryRequest& request);
/// GET /v1/latest.
std::unique_ptr<Answer> answer_latest(Store& store, const QueryRequest& request);
/// GET /v1/sensors.
std::unique_ptr<Answer> answer_sensors(Store& store, const QueryRequest& request);
/// DELETE /v1/readings. Returns how many cells it deleted, or with `dry_run` would have.
uint64_t delete_readings(Store& store, const QueryRequest& request);
/// POST /v1/rename. Returns how many cells it moved, or with `dry_run` would have.
uint64_t rename_readings(Store& store, const QueryRequest& request);
/// PUT /v1/sensors, with selectors.
void label_sensors(Store& store, const QueryRequest& request, const std::vector<AttributeChange>& changes);

enum class Endpoint { Readings, Summaries, Latest, Sensors, Delete, Live, Rename, Label };

/// What an endpoint accepts, as `Parameters::allow_only` takes it: `tag.` stands for every name that starts so.
std::span<const std::string_view> parameter_names(Endpoint endpoint);

}  // namespace weft
