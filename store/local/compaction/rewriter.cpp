#include "store/local/compaction/rewriter.hpp"

#include "store/local/scan/hidden_cells.hpp"
#include "store/model/limits.hpp"
#include "store/upkeep/scheduler.hpp"
#include "store/view/hidden_by_settings.hpp"

namespace weft {
namespace {

constexpr uint64_t kBatchBytes = 8 * kMiB;
/// Whoever reads one table of a pair of files keeps the others on the disk too, so only small ones share.
constexpr uint64_t kSharedBatchBytes = kMiB;

void remove(const Segments& removed, Segments& from) {
  const std::set unwanted(removed.begin(), removed.end());
  std::erase_if(from, [&](const auto& segment) { return unwanted.contains(segment); });
}

}  // namespace

MergeJob::MergeJob(const Snapshot& table, Merge merge)
    : inputs(table.flushed_only()), windows(std::move(merge.windows)) {
  TimeRange times = TimeRange::none();
  for (const auto& segment : merge.inputs) {
    times.extend(segment->times);
    input_bytes += segment->size_bytes();
  }
  name = fmt::format("{} {}{} {}", merge.inputs.size() == 1 ? "rewriting" : "merging",
                     merge.inputs[0]->holds_summaries() ? "the summaries of " : "",
                     describe_table(table.catalog.table->name()), describe_times(times));
  inputs.contents = std::make_shared<TableContents>(TableContents{std::move(merge.inputs), table.contents->tombstones,
                                                                  table.contents->deletes, table.contents->settings});
}

bool Rewriter::is_current(const MergeJob& job) const {
  const auto contents = state_.manifest()->contents_of(job.inputs.table());
  return std::ranges::all_of(job.inputs.contents->segments, [&](const auto& input) {
    return std::ranges::find(contents->segments, input) != contents->segments.end();
  });
}

size_t Rewriter::batch_size(const std::deque<MergeJob>& jobs) {
  uint64_t bytes = jobs[0].input_bytes;
  bool is_shared = false;
  size_t count = 1;
  for (; count < jobs.size() && jobs[count].has_one_input() == jobs[0].has_one_input(); ++count) {
    bytes += jobs[count].input_bytes;
    is_shared = is_shared || jobs[count].inputs.table() != jobs[0].inputs.table();
    if (bytes > (is_shared ? kSharedBatchBytes : kBatchBytes)) break;
  }
  return count;
}

void Rewriter::write_batch(const std::deque<MergeJob>& jobs, size_t count, const std::stop_token& stop,
                           size_t& written) {
  SegmentWriter writer(files_, state_.next_file(), reserve_.segment_bytes(), Effort::Thorough);
  std::vector<std::vector<Segment>> results;
  for (written = 0; written < count; ++written) {
    const MergeJob& job = jobs[written];
    results.push_back(write_merge(job.inputs, job.windows, views_, budget_bytes_, stop, writer));
  }
  writer.finish();
  files_->folder().sync();
  state_.publish([&](Manifest& manifest) {
    for (size_t done = 0; done < count; ++done) {
      Segments& segments = manifest.change(jobs[done].inputs.table()).segments;
      remove(jobs[done].inputs.contents->segments, segments);
      for (Segment& segment : results[done]) segments.push_back(std::make_shared<Segment>(std::move(segment)));
    }
  });
  writer.keep();
  ++compactions_;
}

void Rewriter::run(std::deque<MergeJob> jobs, const std::stop_token& stop, const Report& report) {
  for (size_t most_jobs = SIZE_MAX; !jobs.empty() && !stop.stop_requested();) {
    const std::lock_guard guard(mutex_);
    const auto batch_end = jobs.begin() + std::min(most_jobs, batch_size(jobs));
    const size_t count =
        std::ranges::find_if_not(jobs.begin(), batch_end, [this](const MergeJob& job) { return is_current(job); }) -
        jobs.begin();
    if (count == 0) {
      jobs.pop_front();
      continue;
    }
    size_t written = 0;
    const auto write = [&] { write_batch(jobs, count, stop, written); };
    const std::optional<Error> failure =
        failure_of([&] { jobs[0].has_one_input() ? reserve_.with(DiskReserve::ForSegments, write) : write(); });
    if (failure && count > 1) {
      most_jobs = std::max<size_t>(1, written < count ? written : count / 2);
      continue;
    }
    for (size_t done = 0; done < count; ++done, jobs.pop_front()) report(jobs.front(), failure);
    most_jobs = SIZE_MAX;
  }
}

void Rewriter::add_segment(const std::function<std::optional<Segment>(SegmentWriter&)>& write,
                           const std::function<void(Segment, Manifest&)>& edit) {
  reserve_.with(DiskReserve::ForSegments, [&] {
    SegmentWriter writer(files_, state_.next_file(), reserve_.segment_bytes(), Effort::Thorough);
    const std::optional<Segment> segment = write(writer);
    if (!segment) return;
    writer.finish();
    files_->folder().sync();
    state_.publish([&](Manifest& manifest) { edit(*segment, manifest); });
    writer.keep();
  });
}

Segments Rewriter::wholly_hidden(const Snapshot& snapshot) const {
  const std::shared_ptr<const LocalView> view = views_(snapshot);
  const std::vector<ColumnId> columns = snapshot.catalog.table->columns().ids();
  const auto with_stored = [&](Tombstones tombstones) {
    std::ranges::copy(snapshot.contents->tombstones, std::back_inserter(tombstones));
    return tombstones;
  };
  const Tombstones over_readings = with_stored(expired_cells(*view, view->settings(), columns));
  const Tombstones over_summaries = with_stored(expired_summaries(*view, view->settings(), columns));

  Segments hidden;
  std::optional<Selection> everything;
  for (const auto& segment : snapshot.contents->segments) {
    const Tombstones& tombstones = segment->holds_summaries() ? over_summaries : over_readings;
    const auto holds_last = [&](const auto& each) {
      return each->times.contains(segment->times.last) && reaches(*each, *segment);
    };
    if (std::ranges::none_of(tombstones, holds_last)) continue;
    if (!everything) everything = view->everything();
    everything->times = segment->times;
    if (hide_all(tombstones, *snapshot.catalog.state, *segment, *everything)) hidden.push_back(segment);
  }
  return hidden;
}

void Rewriter::drop(TableId table, const Segments& segments) {
  if (segments.empty()) return;
  const std::lock_guard guard(mutex_);
  state_.publish([&](Manifest& manifest) { remove(segments, manifest.change(table).segments); });
}

void Rewriter::apply_tombstones(TableId table) {
  if (const auto snapshot = state_.snapshot(table)) drop(table, wholly_hidden(*snapshot));
  std::deque<MergeJob> jobs;
  if (const auto snapshot = state_.snapshot(table)) {
    for (const auto& segment : snapshot->contents->segments) {
      if (snapshot->contents->has_tombstone_over(*segment))
        jobs.emplace_back(*snapshot, Merge{{segment}, {segment->times}});
    }
  }
  std::optional<Error> first_failure;
  run(std::move(jobs), {}, [&](const MergeJob&, const std::optional<Error>& failure) {
    if (!first_failure) first_failure = failure;
  });
  if (first_failure) throw Error(*first_failure);
}

}  // namespace weft
