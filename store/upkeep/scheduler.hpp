#pragma once

#include <exception>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "store/store.hpp"
#include "store/view/clock.hpp"

namespace weft {

/// Runs background jobs on a thread of its own, so that each fails alone: one that throws rests, for longer each time,
/// while the others go on, and is listed as stuck until it works or is no longer due. Thread-safe.
class Scheduler {
 public:
  /// One go through the jobs that are due. A job is known by its name, which says what it does: "merging table x".
  class Pass {
   public:
    /// Runs the job unless it is resting, and returns whether it ran and worked.
    bool run(const std::string& job, const std::function<void()>& work);

    /// For a job that is still due, but not in this pass.
    void put_off(const std::string& job) { still_due_.insert(job); }

    // For jobs that are run together.
    [[nodiscard]] bool is_resting(const std::string& job);
    void succeed(const std::string& job);
    void fail(const std::string& job, const Error& error);

    /// Whether a user has asked for all to be done now, due or not.
    [[nodiscard]] bool is_forced() const { return is_forced_; }
    [[nodiscard]] const std::stop_token& stop() const { return stop_; }

   private:
    friend class Scheduler;
    Pass(Scheduler& scheduler, std::stop_token stop, bool is_forced)
        : scheduler_(scheduler), stop_(std::move(stop)), is_forced_(is_forced) {}

    Scheduler& scheduler_;
    std::stop_token stop_;
    bool is_forced_;
    std::set<std::string> still_due_;  ///< Of those that have failed.
    std::optional<Error> first_failure_;
  };

  /// Calls `run_due_jobs` after each `interval`.
  Scheduler(Clock& clock, Duration interval, std::function<void(Pass&)> run_due_jobs);

  /// Makes a forced pass on this thread, in which no job rests. Throws the first failure, after trying all.
  void force_pass();
  /// A sentence for each of the first few jobs that are stuck.
  [[nodiscard]] std::vector<std::string> stuck() const;
  [[nodiscard]] size_t stuck_count() const;
  [[nodiscard]] uint64_t failures() const { return failures_; }

 private:
  struct Failure {
    std::string cause;
    Duration rest = 0;
    Duration rests_until = 0;  ///< By the steady clock.
  };

  std::optional<Error> make_pass(const std::stop_token& stop, bool is_forced);

  Clock& clock_;
  std::function<void(Pass&)> run_due_jobs_;
  std::mutex passing_;
  mutable std::mutex mutex_;
  std::map<std::string, Failure> failed_;
  std::atomic<uint64_t> failures_ = 0;
  std::jthread thread_;
};

/// What both stores say of their jobs.
void add_job_metrics(size_t stuck, uint64_t failures, std::vector<StoreMetric>& metrics);

/// For the names of jobs.
std::string describe_table(const TableName& table);

/// Runs `work`, and returns why it failed, if it did. Running out of memory is a failure like any other.
std::optional<Error> failure_of(const std::function<void()>& work);

}  // namespace weft
