#include "query/pipeline/table_feeder.hpp"

#include <algorithm>

namespace weft {
namespace {

using Input = Aggregate::Input;

constexpr uint64_t kSummariesBetweenChecks = 256;

}  // namespace

TableFeeder::TableFeeder(Source& source, BucketTable& table, const std::vector<uint32_t>& sensors, TimeRange times,
                         SeriesStanding& standing, MayGoOn may_go_on)
    : source_(source),
      table_(table),
      sensors_(sensors),
      times_(whole_summaries(source.view()->settings().summary, times)),
      standing_(standing),
      may_go_on_(std::move(may_go_on)) {}

bool TableFeeder::feed() {
  const auto takes_rises = [](const Output& output) { return output.aggregate.input == Input::Steps; };
  const bool has_rises = source_.feeds(Input::Steps);
  const bool has_rest = !std::ranges::all_of(source_.plan().aggregation->outputs, takes_rises);
  const std::optional<SummaryRequest> for_rises =
      has_rises ? source_.summary_request(sensors_, times_, true) : std::nullopt;
  const std::optional<SummaryRequest> for_rest =
      has_rest ? source_.summary_request(sensors_, times_, false) : std::nullopt;
  if (!for_rises && !for_rest) return feed_pass({has_rises, has_rest}, std::nullopt);
  return (!has_rest || feed_pass({.rest = true}, for_rest)) && (!has_rises || feed_pass({.rises = true}, for_rises));
}

bool TableFeeder::feed_pass(Pass pass, const std::optional<SummaryRequest>& request) {
  pass_ = pass;
  if (pass.rest && source_.feeds(Input::Holds))
    holds_.emplace(source_, table_, sensors_, times_, std::move(standing_.holds));
  if (pass.rest && source_.feeds(Input::Changes))
    changes_.emplace(source_, table_, sensors_, times_, std::move(standing_.changes));
  if (pass.rises && request) standing_.meters.reset();
  if (!(request ? source_.read_summaries(*request, *this) : read(sensors_, times_))) return false;
  if (holds_) standing_.holds = holds_->finish();
  if (changes_) standing_.changes = changes_->finish();
  holds_.reset();
  changes_.reset();
  return true;
}

bool TableFeeder::add(SeriesSummary& summary) {
  summary.sensor = sensors_[summary.sensor];
  if (pass_.rises) {
    table_.add_rise(summary);
  } else {
    table_.add(summary);
    if (holds_) holds_->add(summary);
  }
  return ++summaries_ % kSummariesBetweenChecks != 0 || may_go_on_(series_bytes());
}

bool TableFeeder::add_readings(const std::vector<uint32_t>& positions, TimeRange times) {
  std::vector<uint32_t> sensors(positions.size());
  std::ranges::transform(positions, sensors.begin(), [&](uint32_t position) { return sensors_[position]; });
  const bool went_on = read(sensors, times);
  if (pass_.rises) standing_.meters.reset();  // What comes next need not follow on from these.
  return went_on;
}

bool TableFeeder::read(const std::vector<uint32_t>& sensors, TimeRange times) {
  std::optional<Meters> meters;
  if (pass_.rises) meters.emplace(source_, table_, sensors, times, std::move(standing_.meters));
  Source::Reader reader(source_, {.sensors = sensors,
                                  .times = times,
                                  .failed = holds_ ? FailedRows::Blanked : FailedRows::Dropped,
                                  .summaries = totals_suffice()});
  const auto may_go_on = [&] { return may_go_on_(series_bytes() + (meters ? meters->size_bytes() : 0)); };
  while (const auto step = reader.next()) {
    table_.locate(step->summaries);
    table_.locate(step->chunk);
    if (!may_go_on()) return false;
    if (pass_.rest) {
      table_.add_located(step->summaries);
      table_.add_located(step->chunk);
    }
    if (meters) meters->add(step->chunk);
    if (changes_) changes_->add(step->chunk);
    if (holds_) holds_->add(step->chunk);
  }
  if (!may_go_on()) return false;
  if (meters) standing_.meters = meters->finish();
  return true;
}

bool TableFeeder::totals_suffice() const {
  return !pass_.rises && std::ranges::all_of(source_.plan().aggregation->outputs, [](const Output& output) {
    return output.aggregate.input == Input::Totals || output.aggregate.input == Input::Steps;
  });
}

size_t TableFeeder::series_bytes() const {
  return (holds_ ? holds_->size_bytes() : 0) + (changes_ ? changes_->size_bytes() : 0);
}

}  // namespace weft
