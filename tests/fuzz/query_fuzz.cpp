// The input is a URL's query string. Every call must refuse it or answer with valid JSON, and a cursor must lead on.

#include <future>

#include <simdjson.h>
#include <unistd.h>

#include "query/subscription.hpp"
#include "store/local/local_store.hpp"

namespace weft {
namespace {

constexpr Time kNow = 1'700'000'000 * kSecond;
constexpr size_t kMaxAnswerBytes = kMiB;

Batch sample_readings() {
  const std::array values{Value::of_float(-1.5e308), Value::of_int(INT64_MIN),   Value::of_uint(UINT64_MAX),
                          Value::of_bool(true),      Value::of_string("=\"x\n"), Value::of_float(2.25),
                          Value::of_float(1e308)};
  Batch batch;
  const uint32_t table = batch.add_table({});
  size_t next = 0;
  for (const char* id : {"", "a", "room=lab,unit=1"}) {
    const uint32_t sensor = batch.add_sensor(table, id);
    for (const Time time : {kMinTime, Time{-1}, kNow - kHour, kNow - kMinute, kNow - 1, kNow + kDay}) {
      for (const char* column : {"v", "f:1", "f:2"}) {
        if (++next % 4 != 0) batch.add_cell(batch.add_column(table, column), values[next % values.size()]);
      }
      batch.end_row(sensor, time, 1);
    }
  }
  return batch;
}

struct Sample {
  Sample() {
    write();
    store->flush();  // Statics that the last flush needs are then made first, and outlive this.
    write();
  }
  void write() {
    std::promise<void> written;
    store->write(batch, [&](const WriteResult& /*unused*/) { written.set_value(); });
    written.get_future().wait();
  }
  ~Sample() {
    store.reset();
    std::filesystem::remove_all(folder);
  }

  std::filesystem::path folder = std::filesystem::temp_directory_path() / fmt::format("weft-fuzz-{}", getpid());
  MemoryBudget budget{64 * kMiB};
  std::unique_ptr<Store> store = open_local_store({.folder = folder}, budget);
  Batch batch = sample_readings();
};

/// Returns the cursor to the next page, if there is one.
std::string check(Answer& answer) {
  std::string body;
  while (!answer.next(body)) {
    if (body.size() > kMaxAnswerBytes) return {};
  }
  if (answer.content_type() != "application/json") return {};
  simdjson::dom::parser parser;
  const auto document = parser.parse(body);
  require(document.error() == simdjson::SUCCESS, "an answer is valid JSON");
  std::string_view cursor;
  return document["next"].get(cursor) == simdjson::SUCCESS ? std::string(cursor) : std::string();
}

template <typename Call>
void unless_refused(Call call) {
  try {
    call();
  } catch (const Error& error) {
    require(error.fault() != Fault::Corrupt && error.fault() != Fault::Unavailable, "bad input is never a 5xx");
  }
}

void ask(std::string_view form) {
  static Sample sample;
  QueryRequest request{.parameters = Parameters::from_form(form),
                       .resources = {&sample.budget.queries, {.filled_buckets = 20'000}, kNow}};
  for (const auto call : {answer_readings, answer_latest, answer_sensors}) {
    unless_refused([&] {
      const std::string cursor = check(*call(*sample.store, request));
      QueryRequest onward = request;
      onward.parameters.add("cursor", cursor);
      if (!cursor.empty()) require(check(*call(*sample.store, onward)) != cursor, "pages move on");
    });
  }
  std::string events;
  unless_refused([&] { Subscription(*sample.store, request).append_events(sample.batch, {}, SIZE_MAX, events); });
  request.parameters.add("dry_run", "true");
  unless_refused([&] { delete_readings(*sample.store, request); });
}

}  // namespace
}  // namespace weft

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  weft::unless_refused([&] { weft::ask({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
