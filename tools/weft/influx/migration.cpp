#include "tools/weft/influx/migration.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "tools/weft/influx/points.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

constexpr uint64_t kMaxToldProblems = 100;

class Migration {
 public:
  explicit Migration(const Parameters& arguments)
      : copies_all_(arguments.flag("recopy")), influx_(arguments), policies_(policies_to_copy(influx_, arguments)) {
    if (!arguments.flag("dry_run")) weft_.emplace(arguments, patience_in(arguments));
    for (const InfluxPolicy& policy : policies_) windows_ += policy.windows.size();
  }

  bool run() {
    std::vector<TableCounts> expected;
    for (const InfluxPolicy& policy : policies_) expected.push_back(copy(policy));
    TextTable table{{"database", "policy", "namespace", "tables", "in InfluxDB", "in Weft"}};
    for (size_t i = 0; i < policies_.size(); ++i) table.push_back(compare(policies_[i], expected[i]));
    if (!weft_) std::ranges::for_each(table, [](auto& row) { row.pop_back(); });
    show_progress("");
    print(aligned(table));
    for (const InfluxPolicy& policy : policies_) tell_of_settings(policy);
    tell_summary();
    return is_whole();
  }

 private:
  /// Returns what Weft should then hold.
  TableCounts copy(const InfluxPolicy& policy) {
    TableCounts expected;
    const std::set<std::string> begun =
        weft_ && !copies_all_ ? weft_->tables_with_readings(policy.space) : std::set<std::string>();
    for (const TimeRange window : policy.windows) {
      show(policy);
      // Counting comes first, so that points which arrive meanwhile are never taken for lost ones.
      for (auto& [measurement, counts] : count_in_influx(influx_, policy, window)) {
        if (begun.contains(measurement) && count_in_weft(*weft_, {policy.space, measurement}, window) == counts) {
          kept_values_ += total_of(counts);
        } else if (weft_) {
          copy_points(policy, measurement, window, counts);
        }
        for (const auto& [column, count] : counts) expected[measurement][column] += count;
      }
      if (weft_) weft_->finish();
      tell_refusals(policy);
      ++done_windows_;
    }
    return expected;
  }

  /// Raises `counts` by what has arrived since they were taken.
  void copy_points(const InfluxPolicy& policy, const std::string& measurement, TimeRange window, ColumnCounts& counts) {
    const auto send = [&](const Batch& batch) {
      weft_->send(policy.space, batch);
      copied_values_ += batch.values().size();
      tell_refusals(policy);
      show(policy);
    };
    const auto refuse = [&](const std::string& reason) { tell_problem(policy, measurement, reason); };
    const auto number = std::distance(policy.measurements.begin(), policy.measurements.find(measurement));
    for (const auto& [column, count] : read_points(influx_, policy, measurement, window, number, {send, refuse})) {
      counts[column] = std::max(counts[column], count);
    }
  }

  std::vector<std::string> compare(const InfluxPolicy& policy, const TableCounts& expected) {
    show_progress(fmt::format("comparing {}", Quoted{policy.space}));
    const TimeRange all{policy.windows.front().first, policy.windows.back().last};
    const std::set<std::string> tables = weft_ ? weft_->tables_with_readings(policy.space) : std::set<std::string>();
    uint64_t theirs = 0;
    uint64_t ours = 0;
    for (const auto& [measurement, counts] : expected) {
      ColumnCounts held;
      if (tables.contains(measurement)) held = count_in_weft(*weft_, {policy.space, measurement}, all);
      theirs += total_of(counts);
      ours += total_of(held);
      for (const auto& [column, count] : counts) {
        if (!weft_ || held[column] >= count) continue;
        ++problems_;
        tell(fmt::format("{}: field {} has {} values in InfluxDB, but {} in Weft", name_of(policy, measurement),
                         Quoted{column}, count, held[column]));
      }
    }
    has_others_ = has_others_ || ours > theirs;
    return {policy.database,        policy.name,         policy.space, std::to_string(expected.size()),
            std::to_string(theirs), std::to_string(ours)};
  }

  static std::string name_of(const InfluxPolicy& policy, const std::string& measurement) {
    return fmt::format("{}.{}.{}", Quoted{policy.database}, Quoted{policy.name}, Quoted{measurement});
  }

  void tell_problem(const InfluxPolicy& policy, const std::string& measurement, std::string_view reason) {
    if (problems_++ < kMaxToldProblems) tell(fmt::format("{}: {}", name_of(policy, measurement), reason));
  }

  /// A row's line is the number of its measurement.
  void tell_refusals(const InfluxPolicy& policy) {
    if (!weft_) return;
    for (const Refusal& refusal : weft_->take_report().refusals) {
      tell_problem(policy, std::next(policy.measurements.begin(), static_cast<ptrdiff_t>(refusal.line))->first,
                   refusal.reason);
    }
  }

  static void tell_of_settings(const InfluxPolicy& policy) {
    if (policy.expires) {
      tell(fmt::format("{}: InfluxDB expires this policy, but Weft keeps a table until it is given a retention",
                       policy.space));
    }
    if (policy.is_default && policy.space.find('/') != std::string::npos) {
      tell(
          fmt::format("{0}: this is the default policy of {1}, but in Weft it must be named; to make it the default, "
                      "copy it with --database {1} --policy {2} --namespace {1}",
                      policy.space, Quoted{policy.database}, Quoted{policy.name}));
    }
  }

  [[nodiscard]] bool is_whole() const { return problems_ == 0; }

  void tell_summary() const {
    if (!weft_) return tell("nothing was stored");
    if (!is_whole()) {
      return tell("THE COPY IS NOT WHOLE: mend the causes above, and run this again to copy what is missing");
    }
    tell(fmt::format("copied {} values{}; {}", copied_values_,
                     kept_values_ == 0 ? "" : fmt::format(", and {} were there already", kept_values_),
                     has_others_ ? "none is missing, and Weft has others too" : "the counts agree"));
  }

  void show(const InfluxPolicy& policy) const {
    show_progress(fmt::format("{}{}  {} values",
                              progress_bar(static_cast<double>(done_windows_) / static_cast<double>(windows_)),
                              Quoted{policy.space}, copied_values_ + kept_values_));
  }

  bool copies_all_;
  InfluxClient influx_;
  std::vector<InfluxPolicy> policies_;
  std::optional<Uploader> weft_;
  size_t windows_ = 0;
  size_t done_windows_ = 0;
  uint64_t copied_values_ = 0;
  uint64_t kept_values_ = 0;
  uint64_t problems_ = 0;
  bool has_others_ = false;
};

}  // namespace

bool import_influx(const Parameters& arguments) {
  Migration migration(arguments);
  try {
    return migration.run();
  } catch (const Error& error) {
    fail(error.fault(), "{} (the copy is not whole; run this again to resume it)", error.what());
  }
}

}  // namespace weft
