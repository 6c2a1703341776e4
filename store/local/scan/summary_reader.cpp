#include "store/local/scan/summary_reader.hpp"

#include "store/local/scan/local_scan.hpp"
#include "store/model/stretches.hpp"

namespace weft {

SummaryReader::SummaryReader(const Snapshot& snapshot, ScanResources resources, const SummaryRequest& request,
                             SummarySink& sink, ScanCost& cost)
    : snapshot_(snapshot),
      resources_(resources),
      request_(request),
      sink_(sink),
      cost_(cost),
      fields_(fields_for(request.parts)),
      buckets_(request.buckets),
      reading_times_(request.selection.times.intersection({first_reading_time(snapshot.settings()), kMaxTime})),
      progress_(request.selection.sensors.size(), {reading_times_.first}) {}

template <typename BucketOf>
bool SummaryReader::hand_over(const Chunk& rows, Time earliest, BucketOf bucket_of) {
  bool goes_on = true;
  for_each_summarized_column(rows, fields_, [&](uint32_t column, SummaryDecoder& decoder) {
    const Column& counts = *decoder.column(SummaryField::Count);
    const uint32_t* const own = counts.rows.data();
    for_each_sensor(rows, counts, [&](uint32_t sensor, size_t first, size_t end) {
      while (first < end && goes_on) {
        const auto [time, last] = bucket_of(std::max(rows.times[own[first]], earliest));
        const size_t next =
            gallop(own + first + 1, own + end, [&, until = last](uint32_t row) { return rows.times[row] <= until; }) -
            own;
        decoder.merge({own + first, own + next}, request_.parts, request_.longest_hold.value_or(kMaxTime), merged_);
        merged_.sensor = sensor;
        merged_.column = column;
        merged_.time = time;
        cost_.summaries_read += next - std::exchange(first, next);
        cost_.cells_summarized += merged_.totals.count;
        goes_on = sink_.add(merged_);
      }
    });
  });
  return goes_on;
}

void SummaryReader::count(const Scan& scan) {
  cost_.blocks_read += scan.cost().blocks_read;
  cost_.bytes_read += scan.cost().bytes_read;
}

bool SummaryReader::read_lasting(Scan& rows) {
  const std::optional<SummarySettings>& settings = snapshot_.settings().summary;
  const Buckets periods = Buckets::of_width(settings->every);
  const auto bucket_of = [&](Time time) {
    if (request_.parts.own_time) return periods.of(time);
    const TimeRange bucket = buckets_.of(periods.of(time).first);
    return TimeRange{bucket.first, periods.of(bucket.last).last};
  };
  while (const std::optional<ScanStep> step = rows.next()) {
    if (!hand_over(step->chunk, kMinTime, bucket_of)) return false;
  }
  count(rows);
  return true;
}

/// Empty if they all are.
Buffer<uint8_t> SummaryReader::usable_rows(const Chunk& rows) const {
  const SummaryField needed = rarest_field_for(request_.parts);
  Buffer<uint8_t> usable;
  for_each_summarized_column(rows, fields_, [&](uint32_t /*column*/, SummaryDecoder& decoder) {
    const Column& counts = *decoder.column(SummaryField::Count);
    const Column* const cells = decoder.column(needed);
    if (const Column* const texts = decoder.column(SummaryField::Texts); texts != nullptr && request_.needs_numbers) {
      usable.resize(rows.size(), 1);
      for (const uint32_t row : texts->rows) usable[row] = 0;
    }
    if (cells != nullptr && cells->size() == counts.size()) return;
    usable.resize(rows.size(), 1);
    for (const uint32_t row : counts.rows) {
      // Text has no rise to know.
      const bool lacks_nothing =
          request_.parts.rise && decoder.value(SummaryField::Texts, row) == decoder.value(SummaryField::Count, row);
      if (!lacks_nothing && decoder.value(needed, row).is_null()) usable[row] = 0;
    }
  });
  return usable;
}

void SummaryReader::end_gap(uint32_t sensor, Time last) {
  const Time first = progress_[sensor].next;
  if (first <= last) gaps_[{first, last}].push_back(sensor);
}

void SummaryReader::note_progress(const Chunk& rows, std::span<const uint8_t> usable, const SummarySpan& span) {
  const Buckets periods = Buckets::of_width(span.width);
  const auto times_of = [&](size_t row) { return periods.of(rows.times[row]).intersection(span.times); };
  for (size_t row = 0, end = 0; row < rows.size(); row = end) {
    const uint32_t sensor = rows.sensors[row];
    const bool is_usable = usable.empty() || usable[row] != 0;
    end = rows.end_of_sensor(row);
    if (!usable.empty()) end = std::find(&usable[row], usable.data() + end, is_usable ? 0 : 1) - usable.data();

    Progress& progress = progress_[sensor];
    const Time start = std::exchange(progress.has_rows, true) ? times_of(row).first : span.times.first;
    if (is_usable && !progress.is_summarized && start > progress.next) end_gap(sensor, start - 1);
    if (is_usable) progress.next = shifted(times_of(end - 1).last, 1);
    progress.is_summarized = is_usable;
  }
}

bool SummaryReader::read_quick(const SummarySpan& span) {
  if (request_.parts.area && span.times.first > kMinTime && !hand_over_gaps(span.times.first - 1)) return false;
  const Selection& all = request_.selection;
  const TimeRange row_times{Buckets::of_width(span.width).of(span.times.first).first, span.times.last};
  std::optional<LocalScan> scan;
  bool is_damaged = false;
  const auto next_step = [&]() -> std::optional<ScanStep> {
    try {
      if (!scan) {
        scan.emplace(snapshot_.quick_summaries(*span.segment, span.width), resources_,
                     ScanRequest{.selection = {all.sensors, field_ids(all.columns, fields_), row_times},
                                 .via = kQuickSummariesFile,
                                 .stop = request_.stop},
                     Tombstones{});
      }
      return scan->next();
    } catch (const Error&) {
      is_damaged = span.segment->files->needs_repair();
      if (!is_damaged) throw;
      return std::nullopt;
    }
  };
  while (std::optional<ScanStep> step = next_step()) {
    const Buffer<uint8_t> usable = usable_rows(step->chunk);
    note_progress(step->chunk, usable, span);
    if (!usable.empty()) step->chunk.keep_rows(usable);
    const auto bucket_of = [&](Time time) { return buckets_.of(time); };
    if (!hand_over(step->chunk, span.times.first, bucket_of)) return false;
  }
  if (scan) count(*scan);
  for (Progress& progress : progress_)
    progress = {progress.is_summarized && !is_damaged ? span.times.last + 1 : progress.next};
  return true;
}

bool SummaryReader::hand_over_gaps(Time last) {
  for (uint32_t sensor = 0; sensor < progress_.size(); ++sensor) {
    end_gap(sensor, last);
    progress_[sensor].next = std::max(progress_[sensor].next, shifted(last, 1));
  }
  for (auto& [ends, sensors] : std::exchange(gaps_, {})) {
    const TimeRange times{ends.first, ends.second};
    std::ranges::sort(sensors);
    if (snapshot_.may_have_readings(times) && !sink_.add_readings(sensors, times)) return false;
  }
  return true;
}

bool SummaryReader::finish() { return hand_over_gaps(reading_times_.last); }

}  // namespace weft
