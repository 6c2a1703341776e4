#include "store/upkeep/scheduler.hpp"

#include <spdlog/spdlog.h>

namespace weft {
namespace {

constexpr size_t kMostListed = 8;
constexpr Duration kFirstRest = 2 * kSecond;
constexpr Duration kLongestRest = 30 * kSecond;
/// Damage does not pass by itself, and finding it again can take a long read.
constexpr Duration kLongestRestAfterDamage = kHour;

}  // namespace

void add_job_metrics(size_t stuck, uint64_t failures, std::vector<StoreMetric>& metrics) {
  metrics.push_back({"weft_store_stuck_jobs", "Background jobs whose last try failed.", static_cast<double>(stuck)});
  metrics.push_back(
      {"weft_store_job_failures_total", "Tries of background jobs that failed.", static_cast<double>(failures)});
}

std::string describe_table(const TableName& table) {
  const std::string space = table.space == kDefaultNamespace ? "" : " of namespace " + in_quotes(table.space);
  return "table " + in_quotes(table.table) + space;
}

std::optional<Error> failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Fault::TooLarge, "the system is out of memory");
  }
  return std::nullopt;
}

bool Scheduler::Pass::run(const std::string& job, const std::function<void()>& work) {
  if (is_resting(job)) return false;
  const std::optional<Error> failure = failure_of(work);
  failure ? fail(job, *failure) : succeed(job);
  return !failure;
}

bool Scheduler::Pass::is_resting(const std::string& job) {
  if (stop_.stop_requested()) return true;
  const std::lock_guard guard(scheduler_.mutex_);
  const auto failed = scheduler_.failed_.find(job);
  if (failed == scheduler_.failed_.end()) return false;
  const bool has_just_failed = !still_due_.insert(job).second;
  return has_just_failed || (!is_forced_ && scheduler_.clock_.steady() < failed->second.rests_until);
}

void Scheduler::Pass::succeed(const std::string& job) {
  const std::lock_guard guard(scheduler_.mutex_);
  if (scheduler_.failed_.erase(job) > 0) spdlog::info("{} works again", job);
}

void Scheduler::Pass::fail(const std::string& job, const Error& error) {
  if (stop_.stop_requested()) return;
  if (!first_failure_) first_failure_.emplace(error.fault(), fmt::format("{} failed: {}", job, error.what()));
  still_due_.insert(job);
  ++scheduler_.failures_;
  const std::lock_guard guard(scheduler_.mutex_);
  Failure& failure = scheduler_.failed_[job];
  if (failure.rest == 0) spdlog::error("{} failed, and will be tried again: {}", job, error.what());
  failure.cause = error.what();
  failure.rest = std::clamp(2 * failure.rest, kFirstRest,
                            error.fault() == Fault::Corrupt ? kLongestRestAfterDamage : kLongestRest);
  failure.rests_until = scheduler_.clock_.steady() + failure.rest;
}

Scheduler::Scheduler(Clock& clock, Duration interval, std::function<void(Pass&)> run_due_jobs)
    : clock_(clock), run_due_jobs_(std::move(run_due_jobs)), thread_([this, interval](const std::stop_token& stop) {
        for (clock_.sleep(interval, stop); !stop.stop_requested(); clock_.sleep(interval, stop)) make_pass(stop, false);
      }) {}

std::optional<Error> Scheduler::make_pass(const std::stop_token& stop, bool is_forced) {
  const std::lock_guard passing(passing_);
  Pass pass(*this, stop, is_forced);
  const std::string planning = "planning the upkeep";
  if (const auto failure = failure_of([&] { run_due_jobs_(pass); })) pass.fail(planning, *failure);
  const std::lock_guard guard(mutex_);
  std::erase_if(failed_, [&](const auto& failed) { return !pass.still_due_.contains(failed.first); });
  return pass.first_failure_;
}

void Scheduler::force_pass() {
  if (const std::optional<Error> failure = make_pass({}, true)) throw Error(*failure);
}

std::vector<std::string> Scheduler::stuck() const {
  const std::lock_guard guard(mutex_);
  std::vector<std::string> lines;
  for (const auto& [job, failure] : failed_) {
    if (lines.size() < kMostListed) lines.push_back(fmt::format("{} is stuck: {}", job, failure.cause));
  }
  if (failed_.size() > kMostListed)
    lines.push_back(fmt::format("{} more jobs are stuck", failed_.size() - kMostListed));
  return lines;
}

size_t Scheduler::stuck_count() const {
  const std::lock_guard guard(mutex_);
  return failed_.size();
}

}  // namespace weft
