#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "query/pipeline/resources.hpp"
#include "store/model/parameters.hpp"
#include "store/store.hpp"

// The API's reading and deleting calls, without HTTP. All of them may block on the disk, and throw `Error`.

namespace weft {

struct QueryRequest {
  Parameters parameters;
  std::string accept;         ///< The Accept header.
  std::string sensor_prefix;  ///< The caller sees only sensors that start with it. Naming another is Fault::Forbidden.
  Resources resources;
};

/// A response body, made piece by piece. One thread at a time may use it. It does not refer to its request.
class Answer {
 public:
  virtual ~Answer() = default;
  [[nodiscard]] virtual std::string_view content_type() const = 0;
  /// Appends the next piece, of up to about 256 KiB, and returns whether it was the last. Only the last can be empty.
  /// Take the first piece before sending a status: most of what can fail has by then.
  virtual bool next(std::string& out) = 0;
};

/// GET /v1/readings and POST /v1/query.
std::unique_ptr<Answer> answer_readings(Store& store, const QueryRequest& request);
/// GET /v1/latest.
std::unique_ptr<Answer> answer_latest(Store& store, const QueryRequest& request);
/// GET /v1/sensors.
std::unique_ptr<Answer> answer_sensors(Store& store, const QueryRequest& request);
/// DELETE /v1/readings. Returns how many cells it deleted, or with `dry_run` would have.
uint64_t delete_readings(Store& store, const QueryRequest& request);

enum class Endpoint { Readings, Latest, Sensors, Delete, Live };

/// What an endpoint accepts, as `Parameters::allow_only` takes it: `tag.` stands for every name that starts so.
std::span<const std::string_view> parameter_names(Endpoint endpoint);

}  // namespace weft
