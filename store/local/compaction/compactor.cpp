#include "store/local/compaction/compactor.hpp"

#include <condition_variable>

#include <spdlog/spdlog.h>

#include "store/local/scan/tiles.hpp"

namespace weft {
namespace {

constexpr auto kLookInterval = std::chrono::seconds(1);
constexpr auto kRetryDelay = std::chrono::seconds(30);
/// A window that has had no flush for this long is merged.
constexpr Duration kSettlingTime = 10 * kMinute;
/// Deletes tend to come in bursts, which one rewrite then serves.
constexpr Duration kDeletesLull = 3 * kSecond;
constexpr Duration kLongestDeletesWait = kMinute;
constexpr Duration kTrimInterval = kMinute;
/// A segment, or a pair of files, is written anew once this share of it is waste.
constexpr double kWasteShare = 0.25;
constexpr uint64_t kFileBytes = 8 * kMiB;

/// Whether a good part of the segment, or the last of it, has expired since it was written.
bool has_expired(const Segment& segment, const TableSettings& settings, Time now, bool at_all) {
  const auto has_passed = [&](const std::optional<Duration>& retention) {
    if (!retention) return false;
    const TimeRange newly{shifted(segment.compacted_at, -*retention), shifted(shifted(now, -*retention), -1)};
    return newly.contains(segment.times.last) || segment.times.share_in(newly) > (at_all ? 0 : kWasteShare);
  };
  return has_passed(settings.retention) || std::ranges::any_of(settings.families, [&](const auto& family) {
           return has_passed(family.second.retention);
         });
}

std::map<uint64_t, uint64_t> used_bytes_by_file(const Manifest& manifest) {
  std::map<uint64_t, uint64_t> used;
  for (const auto& table : manifest.tables) {
    for (const auto& segment : table.second.segments) {
      used.try_emplace(segment->files->number, 2 * kFileHeaderBytes).first->second += segment->size_bytes();
    }
  }
  return used;
}

}  // namespace

Compactor::Compactor(Contents& contents, Sequencer& sequencer, Eraser& eraser)
    : contents_(contents),
      sequencer_(sequencer),
      eraser_(eraser),
      scrubber_(contents),
      memory_(std::max(contents.budget().total_bytes / 8, 16 * kMiB)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Compactor::compact_fully() { tidy(true, {}); }

void Compactor::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any pause;
  std::chrono::seconds delay = kLookInterval;
  while (!stop.stop_requested() && !contents_.folder().failure()) {
    pause.wait_for(lock, stop, delay, [] { return false; });
    try {
      if (stop.stop_requested()) return;
      contents_.slabs().free_if_idle();
      if (sequencer_.is_overdue()) sequencer_.flush();
      tidy(false, stop);
      delay = kLookInterval;
    } catch (const Error& error) {
      if (!stop.stop_requested()) spdlog::error("compaction failed, and will be tried again: {}", error.what());
      delay = kRetryDelay;
    }
  }
}

void Compactor::tidy(bool fully, const std::stop_token& stop) {
  const std::lock_guard guard(working_);
  fully ? scrubber_.scrub_all() : scrubber_.step();
  trim_versions(fully, stop);
  // Moving segments out of a file can leave the rest of it mostly waste, so it takes a few rounds.
  constexpr int kMostRounds = 4;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<Job> jobs = plan(fully);
    if (jobs.empty()) break;
    for (std::span<const Job> rest = jobs; !rest.empty();) rest = rest.subspan(do_some(rest, stop));
  }
}

void Compactor::trim_versions(bool fully, const std::stop_token& stop) {
  const Duration now = contents_.clock().steady();
  const std::shared_ptr<const Manifest> manifest = contents_.manifest();
  for (const auto& [id, stored] : manifest->tables) {
    const auto table = contents_.catalog().find(id);
    if (!table || stored.segments.empty() || table->settings()->families.empty()) continue;
    const uint64_t generation = stored.segments.back()->generation;
    Sighting& trimmed = versions_trimmed_.try_emplace(id, Sighting{0, now - kTrimInterval}).first->second;
    if (!fully && (trimmed.number == generation || now - trimmed.time < kTrimInterval)) continue;
    trimmed = {generation, now};
    eraser_.trim_versions(table, stop);
  }
}

bool Compactor::are_deletes_due(TableId table, const TableContents& contents, Duration now) {
  if (contents.tombstones.empty()) {
    deletes_seen_.erase(table);
    return false;
  }
  auto& [last, first_time] = deletes_seen_.try_emplace(table, Sighting{contents.deletes, now}, now).first->second;
  if (last.number != contents.deletes) last = {contents.deletes, now};
  if (now - last.time < kDeletesLull && now - first_time < kLongestDeletesWait) return false;
  first_time = now;
  return true;
}

std::vector<Compactor::Job> Compactor::plan(bool fully) {
  const auto no_deletes = eraser_.pause();
  const Duration now = contents_.clock().steady();
  const Time retention_now = contents_.retention_now();
  const std::shared_ptr<const Manifest> manifest = contents_.manifest();
  const std::map<uint64_t, uint64_t> used_bytes = used_bytes_by_file(*manifest);
  std::erase_if(files_seen_, [&](const auto& file) { return !used_bytes.contains(file.first); });
  for (const auto& file : used_bytes) files_seen_.try_emplace(file.first, now);

  std::vector<Job> jobs;
  for (const auto& entry : manifest->tables) {
    const TableContents& stored = entry.second;
    const Snapshot snapshot{contents_.catalog().find(entry.first), {manifest, &stored}, manifest->generation, {}};
    if (!snapshot.table) continue;
    const auto settings = snapshot.table->settings();
    const bool deletes_due = are_deletes_due(entry.first, stored, now) || fully;
    const auto is_settled = [&](const Segment& segment) {
      return now - files_seen_.at(segment.files->number) >= kSettlingTime;
    };
    const auto is_due = [&](const Segment& segment) {
      const SegmentFiles& files = *segment.files;
      const auto waste_bytes = static_cast<double>(files.size_bytes - used_bytes.at(files.number));
      return files.damaged || waste_bytes > (fully ? 0 : kWasteShare * static_cast<double>(files.size_bytes)) ||
             has_expired(segment, *settings, retention_now, fully) ||
             (deletes_due &&
              std::ranges::any_of(stored.tombstones, [&](const auto& each) { return reaches(*each, segment); }));
    };
    for (Merge& merge : plan_merges(stored.segments, {is_settled, is_due, fully}))
      jobs.push_back({snapshot, std::move(merge)});
  }
  return jobs;
}

size_t Compactor::do_some(std::span<const Job> jobs, const std::stop_token& stop) {
  SegmentWriter writer(contents_.folder(), contents_.next_file()++, Effort::Thorough);
  std::vector<std::vector<Segment>> results;
  while (results.size() < jobs.size() && writer.size_bytes() < kFileBytes) {
    const Job& job = jobs[results.size()];
    results.push_back(write_merge(contents_, job.snapshot, job.merge, memory_, stop, writer));
  }
  writer.finish();
  contents_.folder().sync();
  contents_.publish([&](Manifest& manifest) {
    for (size_t done = 0; done < results.size(); ++done) {
      Segments& segments = manifest.tables[jobs[done].snapshot.table->id()].segments;
      const std::set inputs(jobs[done].merge.inputs.begin(), jobs[done].merge.inputs.end());
      std::erase_if(segments, [&](const auto& segment) { return inputs.contains(segment); });
      for (Segment& segment : results[done]) segments.push_back(std::make_shared<Segment>(std::move(segment)));
    }
  });
  writer.keep();
  ++compactions_;
  return results.size();
}

}  // namespace weft
