#include "daemon/inputs/message_writer.hpp"

#include <algorithm>
#include <set>
#include <thread>

#include <spdlog/spdlog.h>

#include "store/spool.hpp"

namespace weft {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRetryPause{100};
constexpr size_t kLargestDatagramBytes = 64 * kKiB;

std::string text_of(const MessageWriter::Source& source) {
  const auto* address = std::get_if<SocketAddress>(&source);
  return address != nullptr ? address->text() : std::get<std::string>(source);
}

/// To the sensors of the rows from `first_row` on.
void give_attributes(const std::vector<Attribute>& attributes, size_t first_row, Batch& batch) {
  if (attributes.empty()) return;
  std::set<uint32_t> sensors;
  for (const Batch::Row& row : batch.rows().subspan(first_row)) {
    if (!sensors.insert(row.sensor).second) continue;
    for (const Attribute& attribute : attributes) batch.add_attribute(row.sensor, attribute);
  }
}

}  // namespace

MessageWriter::MessageWriter(Input input, Store& store, Services& services)
    : input_(input),
      store_(store),
      services_(services),
      most_bytes_(std::min(services.budget.requests.capacity_bytes() / 16, 16 * kMiB)),
      memory_(services.budget.requests) {}

MessageWriter::~MessageWriter() {
  if (answer_.valid()) answer_.wait();
}

Time MessageWriter::add(const WriteOptions& options, char* text, size_t size, const Source& source,
                        const MessageOrigin& origin, const Sieve& sieve, const std::stop_token& stop) {
  Batch& parsed = sieve ? unsieved_ : filling_.batch;
  size_t first_row = parsed.rows().size();
  Time newest = kMinTime;
  const auto end_part = [&] {
    const size_t first_kept = sieve ? filling_.batch.rows().size() : first_row;
    for (const Batch::Row& row : parsed.rows().subspan(std::exchange(first_row, 0))) {
      newest = std::max(newest, row.time);
    }
    if (sieve) {
      sieve(unsieved_, filling_.batch);
      unsieved_.clear();
    }
    give_attributes(origin.topic.attributes, first_kept, filling_.batch);
    note_source(source);
  };
  BatchLimit limit;
  if (size > kLargestDatagramBytes) {
    limit.bytes = most_bytes_;
    limit.drain = [&] {
      end_part();
      gave_up_ = full() ? !settle(stop) : gave_up_;
      first_row = parsed.rows().size();
      return !gave_up_;
    };
  }
  Report report;
  read_message(options, PaddedText(text, size), parsed, report, origin, limit);
  end_part();

  Activity::InputCounters& counters = services_.activity.of(input_);
  counters.received_bytes += size;
  if (report.skipped_cells != 0) counters.skipped_cells += report.skipped_cells;
  if (report.rejected != 0) services_.activity.reject(input_, text_of(source), report);
  return newest;
}

void MessageWriter::note_source(const Source& source) {
  const size_t rows = filling_.batch.rows().size();
  if (rows == 0) {
    filling_.batch.clear();  // Of names that no row uses, which would otherwise fill it for good.
  } else if (filling_.empty() || filling_.sources.back().first != rows) {
    filling_.sources.emplace_back(rows, source);
    if (const auto* topic = std::get_if<std::string>(&source)) filling_.topic_bytes += topic->size();
  }
}

void MessageWriter::collect(const WriteResult& result) {
  const std::string_view name = name_of(input_);
  if (result.failure) services_.activity.refused_writes.add(input_, result.failure->what());
  if (result.failure && result.failure->fault() == Fault::Unavailable) {
    if (!retry_at_) spdlog::warn("{} readings are waiting: {}", name, result.failure->what());
    retry_at_ = steady_clock::now() + kRetryPause;
    return;
  }
  retry_at_.reset();
  if (result.failure) {
    for (const auto& [end, source] : writing_.sources) {
      services_.activity.reject(input_, text_of(source), 0, result.failure->what());
    }
  } else {
    announce_stored(services_, input_, writing_.batch, result.refused);
  }
  auto source = writing_.sources.begin();
  for (const RefusedRow& refused : result.refused) {
    while (source->first <= refused.row) ++source;
    const Batch& batch = writing_.batch;
    const Batch::Row& row = batch.rows()[refused.row];
    services_.activity.reject(input_, text_of(source->second),
                              {row.line, *refused.reason, std::string(batch.name_text(batch.sensors()[row.sensor]))});
  }
  writing_.batch.clear();
  writing_.sources.clear();
  writing_.topic_bytes = 0;
}

void MessageWriter::advance() {
  if (answer_.valid() && answer_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) collect(answer_.get());
  memory_.force_resize(filling_.size_bytes() + writing_.size_bytes());
  if (answer_.valid() || settled() || (retry_at_ && steady_clock::now() < *retry_at_)) return;
  if (writing_.empty()) std::swap(filling_, writing_);
  const auto answer = std::make_shared<std::promise<WriteResult>>();
  answer_ = answer->get_future();
  const auto done = [answer](WriteResult result) { answer->set_value(std::move(result)); };
  auto* const spool = dynamic_cast<Spool*>(&store_);
  spool != nullptr ? spool->spool(writing_.batch, done) : store_.write(writing_.batch, done);
}

bool MessageWriter::settle(const std::stop_token& stop) {
  for (advance(); !settled(); advance()) {
    if (answer_.valid()) {
      answer_.wait();
    } else if (stop.stop_requested()) {
      return false;
    } else {
      std::this_thread::sleep_for(kRetryPause);
    }
  }
  return !gave_up_;
}

}  // namespace weft
