#include "daemon/forward/sender_status.hpp"

#include <algorithm>

#include <spdlog/spdlog.h>

#include "store/model/time_grammar.hpp"
#include "store/upkeep/scheduler.hpp"

namespace weft::forward {
namespace {

constexpr auto kTableRest = std::chrono::seconds(5);
/// A table that has not failed again in this time works.
constexpr auto kTableNotice = 2 * kTableRest;
constexpr auto kRefusalLogInterval = std::chrono::minutes(1);
/// For how long refusals are among the problems.
constexpr auto kRefusalNotice = std::chrono::hours(1);

}  // namespace

void SenderStatus::note_failure(const Error& error) {
  const std::lock_guard guard(mutex_);
  if (!failure_ || failure_->fault() != error.fault()) {
    spdlog::warn("forwarding to {} failed, and will be tried again: {}", settings_.url, error.what());
  }
  failure_ = error;
}

void SenderStatus::note_success() {
  const std::lock_guard guard(mutex_);
  if (failure_) spdlog::info("forwarding to {} works again", settings_.url);
  failure_.reset();
  const Instant now = std::chrono::steady_clock::now();
  std::erase_if(failed_tables_, [now](const auto& table) { return now - table.second.at > kTableNotice; });
}

void SenderStatus::note_refusals(uint64_t count, const std::string& first) {
  refused += count;
  const std::lock_guard guard(mutex_);
  refusal_ = {first};
  if (refusal_logged_ && refusal_->at - *refusal_logged_ < kRefusalLogInterval) return;
  refusal_logged_ = refusal_->at;
  spdlog::warn("{} refused {} of what was forwarded, which is not sent again; {}", settings_.url, count, first);
}

void SenderStatus::note_failure(const TableName& table, const Error& error) {
  const std::lock_guard guard(mutex_);
  if (!failed_tables_.insert_or_assign(table, Event{error.what()}).second) return;
  spdlog::error("forwarding {} to {} failed, and will be tried again: {}", describe_table(table), settings_.url,
                error.what());
}

bool SenderStatus::is_resting(const TableName& table) const {
  const std::lock_guard guard(mutex_);
  const auto found = failed_tables_.find(table);
  return found != failed_tables_.end() && std::chrono::steady_clock::now() - found->second.at < kTableRest;
}

void SenderStatus::add_problems(Duration lag, std::vector<std::string>& problems) const {
  const std::lock_guard guard(mutex_);
  const Instant now = std::chrono::steady_clock::now();
  if (lag > settings_.warn_after) {
    problems.push_back(fmt::format("forwarding to {} is {} behind{}", settings_.url,
                                   format_duration(lag - lag % kSecond),
                                   failure_ ? fmt::format(": {}", failure_->what()) : ""));
  } else if (failure_ && failure_->fault() != Fault::Unavailable) {  // It will not pass by itself.
    problems.push_back(fmt::format("forwarding to {} fails: {}", settings_.url, failure_->what()));
  }
  const auto is_failing = [now](const auto& table) { return now - table.second.at <= kTableNotice; };
  if (const auto first = std::ranges::find_if(failed_tables_, is_failing); first != failed_tables_.end()) {
    const auto& [table, failure] = *first;
    const auto others = std::ranges::count_if(failed_tables_, is_failing) - 1;
    problems.push_back(fmt::format("forwarding {}{} to {} fails: {}", describe_table(table),
                                   others > 0 ? fmt::format(" and {} more", others) : "", settings_.url,
                                   failure.cause));
  }
  if (refusal_ && now - refusal_->at < kRefusalNotice) {
    problems.push_back(fmt::format("{} has refused {} of what was forwarded; lately {}", settings_.url, refused.load(),
                                   refusal_->cause));
  }
}

}  // namespace weft::forward
