#include "daemon/services/activity.hpp"

#include <algorithm>
#include <span>

#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr size_t kKeptRejects = 200;
constexpr size_t kLongestSource = 256;
constexpr size_t kKeptOfOneReport = 10;  // So that one bad file does not push out every other sender's.

}  // namespace

void Activity::reject(Input input, std::string_view source, const Report& report) {
  const auto kept = std::span(report.refusals).first(std::min(report.refusals.size(), kKeptOfOneReport));
  for (const Refusal& refusal : kept) reject(input, source, refusal.line, refusal.reason);
  of(input).rejected_readings += report.rejected - kept.size();
}

void Activity::reject(Input input, std::string_view source, uint64_t line, std::string_view reason) {
  ++of(input).rejected_readings;
  Reject reject{system_time(), input, source.size() > kLongestSource ? in_quotes(source) : std::string(source), line,
                std::string(reason)};
  const std::scoped_lock lock(mutex_);
  rejects_.push_front(std::move(reject));
  if (rejects_.size() > kKeptRejects) rejects_.pop_back();
}

std::vector<Reject> Activity::rejects() const {
  const std::scoped_lock lock(mutex_);
  return {rejects_.begin(), rejects_.end()};
}

}  // namespace weft
