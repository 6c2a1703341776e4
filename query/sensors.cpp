#include <algorithm>
#include <array>
#include <deque>

#include <fmt/format.h>

#include "query/endpoints.hpp"
#include "query/output/json_writer.hpp"
#include "query/pipeline/source.hpp"
#include "query/request/parameter_values.hpp"
#include "query/result/result.hpp"

namespace weft {
namespace {

using End = EdgeRequest::End;

constexpr std::array<std::string_view, 4> kColumns{"sensor", "first", "last", "attributes"};
constexpr size_t kBatchSensors = 1024;
constexpr size_t kCellBytes = 32;
constexpr size_t kPieceBytes = 160 * kKiB;

Plan for_times_alone(Plan plan) {
  plan.needs_text = false;
  return plan;
}

class SensorList final : public Answer {
 public:
  SensorList(Store& store, const QueryRequest& request)
      : result_(store, request, Paging(request, "sensors"), Shape::Rows),
        source_(result_.view, for_times_alone(result_.plan), result_.resources),
        unlisted_(source_.groups()),
        rows_left_(result_.paging.limit()),
        format_(make_format(result_.format, result_.heading)),
        times_(result_.heading.times) {
    if (result_.format == FormatName::Line) {
      fail(Fault::Invalid, "line protocol is for readings; list sensors with format=json, ndjson or csv");
    }
    if (result_.format == FormatName::Csv) {
      times_ = TimeWriter({result_.heading.times.epoch, result_.heading.times.zone, kAllFractionDigits}, false);
    }
    if (const auto silence = parsed(request.parameters, "silent", parse_duration)) {
      silent_since_ = shifted(result_.paging.now(), -*silence);
    }
    if (const auto& cursor = result_.paging.start()) {
      unlisted_ = unlisted_.subspan(result_.groups_before(cursor->sensor));
    }
  }

  [[nodiscard]] std::string_view content_type() const override { return format_->content_type(); }

  bool next(std::string& out) override {
    if (rows_left_ == result_.paging.limit()) {
      if (result_.format == FormatName::Json) begin_json_table(out, kColumns);
      if (result_.format == FormatName::Csv) append_csv_row(out, kColumns);
    }
    const auto has_more_batches = [&] { return !unlisted_.empty() && !cursor_; };
    while (unwritten_.empty() && has_more_batches()) look_up_batch();
    for (const size_t enough = out.size() + kPieceBytes; !unwritten_.empty() && out.size() < enough;
         unwritten_.pop_front()) {
      append_row(out, unwritten_.front().first, unwritten_.front().second);
    }
    if (!unwritten_.empty() || has_more_batches()) return false;
    format_->end(out, cursor_);
    return true;
  }

 private:
  struct Seen {
    uint32_t sensor;
    Time time;
  };

  /// The time of each sensor's oldest or newest reading, for those that have any.
  std::vector<Seen> outermost(const std::vector<uint32_t>& sensors, End end) {
    const Chunk chunk = source_.nearest(sensors, result_.plan.selection.times, end);
    std::vector<Seen> seen;
    for (size_t row = 0, next = 0; row < chunk.size(); row = next) {
      next = chunk.end_of_sensor(row);
      seen.push_back({chunk.sensors[row], chunk.times[end == End::Oldest ? row : next - 1]});
    }
    return seen;
  }

  void look_up_batch() {
    const auto batch = source_.first_batch(unlisted_, kBatchSensors, kCellBytes);
    unlisted_ = unlisted_.subspan(batch.size());

    std::vector<Seen> lasts = outermost(source_.sensors_of(batch), End::Newest);
    std::erase_if(lasts, [&](const Seen& last) { return last.time > silent_since_; });
    if (lasts.size() > rows_left_) {
      cursor_ = result_.paging.cursor_at(0, result_.group_name(lasts[rows_left_].sensor), {});
      lasts.resize(rows_left_);
    }
    std::vector<uint32_t> listed(lasts.size());
    std::ranges::transform(lasts, listed.begin(), &Seen::sensor);
    for (const Seen& first : outermost(listed, End::Oldest)) {
      unwritten_.emplace_back(first, std::ranges::lower_bound(lasts, first.sensor, {}, &Seen::sensor)->time);
    }
  }

  void append_row(std::string& out, const Seen& first, Time last) {
    std::string attributes;
    JsonWriter object(attributes);
    object.begin_object();
    for (const auto& [name, value] : result_.view->attributes(result_.plan.selection.sensors[first.sensor])) {
      object.key(name).string(value);
    }
    object.end_object();

    const std::string_view sensor = result_.group_name(first.sensor);
    JsonWriter row(out);
    if (result_.format == FormatName::Json) {
      out += rows_left_ == result_.paging.limit() ? "\n" : ",\n";
      row.begin_array().string(sensor).time(first.time, times_).time(last, times_).raw(attributes).end_array();
    } else if (result_.format == FormatName::Ndjson) {
      row.begin_object().key(kColumns[0]).string(sensor).key(kColumns[1]).time(first.time, times_);
      row.key(kColumns[2]).time(last, times_).key(kColumns[3]).raw(attributes).end_object();
      out += '\n';
    } else {
      append_csv_row(out, {csv_field(sensor), csv_time(first.time), csv_time(last), csv_field(attributes)});
    }
    --rows_left_;
  }

  void append_csv_row(std::string& out, const std::array<std::string_view, kColumns.size()>& fields) const {
    out += fmt::format("{}\n", fmt::join(fields, std::string_view(&result_.heading.csv.separator, 1)));
  }

  std::string csv_time(Time time) {
    std::array<char, TimeWriter::kBytes> text{};
    return {text.data(), times_.write(text.data(), time)};
  }

  [[nodiscard]] std::string csv_field(std::string_view text) const {
    std::string field(Format::max_bytes(text), '\0');
    field.resize(format_->write_sensor(field.data(), text) - field.data());
    return field;
  }

  Result result_;
  Source source_;
  std::span<const uint32_t> unlisted_;
  std::deque<std::pair<Seen, Time>> unwritten_;  ///< Of a batch: each sensor's first reading, and the time of its last.
  uint64_t rows_left_;
  Time silent_since_ = kMaxTime;
  std::unique_ptr<Format> format_;
  TimeWriter times_;
  std::optional<std::string> cursor_;
};

}  // namespace

std::unique_ptr<Answer> answer_sensors(Store& store, const QueryRequest& request) {
  request.parameters.allow_only(parameter_names(Endpoint::Sensors));
  return std::make_unique<SensorList>(store, request);
}

}  // namespace weft
