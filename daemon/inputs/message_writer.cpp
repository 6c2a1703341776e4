#include "daemon/inputs/message_writer.hpp"

#include <algorithm>
#include <thread>

#include <spdlog/spdlog.h>

#include "store/spool.hpp"

namespace weft {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kRetryPause{100};

std::string text_of(const MessageWriter::Source& source) {
  const auto* address = std::get_if<SocketAddress>(&source);
  return address != nullptr ? address->text() : std::get<std::string>(source);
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

void MessageWriter::add(const WriteOptions& options, char* text, size_t size, Source source,
                        const MessageOrigin& origin) {
  Report report;
  read_message(options, PaddedText(text, size), filling_.batch, report, origin);
  Activity::InputCounters& counters = services_.activity.of(input_);
  counters.received_bytes += size;
  if (report.skipped_cells != 0) counters.skipped_cells += report.skipped_cells;
  if (report.rejected != 0) services_.activity.reject(input_, text_of(source), report);

  const size_t rows = filling_.batch.rows().size();
  if (rows == 0) {
    filling_.batch.clear();  // Of names that no row uses, which would otherwise fill it for good.
  } else if (filling_.empty() || filling_.sources.back().first != rows) {
    filling_.sources.emplace_back(rows, std::move(source));
  }
}

void MessageWriter::collect(const WriteResult& result) {
  const std::string_view name = kInputNames[static_cast<size_t>(input_)];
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
    services_.activity.reject(input_, text_of(source->second), writing_.batch.rows()[refused.row].line,
                              *refused.reason);
  }
  writing_.batch.clear();
  writing_.sources.clear();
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
  return true;
}

}  // namespace weft
