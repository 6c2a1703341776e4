#include "query/result/page.hpp"

#include <algorithm>

#include "query/output/encoder.hpp"
#include "query/output/json_writer.hpp"

namespace weft {
namespace {

constexpr size_t kPieceBytes = 160 * kKiB;
constexpr size_t kEncodersPerPool = 16;
/// CSV times all have one width, so their digits are looked over first. A longer result just gets all nine.
constexpr uint64_t kMaxRowsLookedOver = 200'000;

/// A result's sheets, cut off at the page's limit.
class Page {
 public:
  Page(const Result& result, const OpenSheets& open)
      : result_(result), sheets_(open(result)), left_(result.paging.limit()) {}

  /// The next rows of `sheet()`. None at the end.
  std::span<const Sheet::Row> next() {
    while (!cursor_ && sheets_->next(sheet_)) {
      std::span<const Sheet::Row> rows = sheet_.rows();
      if (rows.size() > left_) {
        cursor_ = cursor_at(rows[left_]);
        rows = rows.first(left_);
      }
      left_ -= rows.size();
      if (!rows.empty()) return rows;
    }
    return {};
  }

  [[nodiscard]] const Sheet& sheet() const { return sheet_; }
  [[nodiscard]] const std::optional<std::string>& cursor() const { return cursor_; }
  [[nodiscard]] ScanCost cost() const { return sheets_->cost(); }

 private:
  [[nodiscard]] std::string cursor_at(const Sheet::Row& row) const {
    const Heading& heading = result_.heading;
    std::string_view column;
    if (heading.shape == Shape::Narrow) column = heading.columns[sheet_.cells(row).front().column];
    return result_.paging.cursor_at(row.time, result_.sensor_name(sheet_, row), column);
  }

  const Result& result_;
  std::unique_ptr<Sheets> sheets_;
  Sheet sheet_;
  uint64_t left_;
  std::optional<std::string> cursor_;
};

unsigned digits_of(Time time) {
  if (time % kSecond == 0) return 0;
  if (time % kMillisecond == 0) return 3;
  return time % kMicrosecond == 0 ? 6 : kAllFractionDigits;
}

unsigned common_fraction_digits(const Result& result, const OpenSheets& open) {
  if (const auto& aggregation = result.plan.aggregation) {
    // Every bucket starts a whole number of widths, or of seconds, from the one that holds any time.
    const TimeRange bucket =
        aggregation->buckets.of(result.selectors.times.first == kMinTime ? 0 : result.selectors.times.first);
    return std::max(digits_of(bucket.first), bucket == result.selectors.times ? 0 : digits_of(shifted(bucket.last, 1)));
  }
  Page page(result, open);
  unsigned digits = 0;
  uint64_t seen = 0;
  for (auto rows = page.next(); !rows.empty(); rows = page.next()) {
    for (const Sheet::Row& row : rows) digits = std::max(digits, digits_of(row.time));
    seen += rows.size();
    if (digits == kAllFractionDigits || seen > kMaxRowsLookedOver) return kAllFractionDigits;
  }
  return digits;
}

class Rows final : public Answer {
 public:
  Rows(std::unique_ptr<Result> result, const OpenSheets& open)
      : result_(std::move(result)),
        format_(make_format(result_->format, result_->heading)),
        page_(*result_, open),
        encoder_(*format_, result_->resources.memory->capacity_bytes() / kEncodersPerPool),
        room_(*result_->resources.memory) {
    room_.resize(kPieceBytes, "raise the `memory` setting");
    if (result_->heading.shape != Shape::Wide) names_ = [this](uint32_t group) { return result_->group_name(group); };
  }

  [[nodiscard]] std::string_view content_type() const override { return format_->content_type(); }

  bool next(std::string& out) override {
    const size_t enough = out.size() + kPieceBytes;
    if (!std::exchange(begun_, true)) format_->begin(out);
    // Fetching ahead lets the last rows go out with the end, and a failure come before the first byte.
    while (!encoder_.done() || start_sheet()) {
      if (out.size() >= enough) return false;
      encoder_.append_piece(out);
      room_.force_resize(kPieceBytes + page_.sheet().size_bytes() + encoder_.size_bytes());
    }
    format_->end(out, page_.cursor());
    return true;
  }

 private:
  bool start_sheet() {
    const auto rows = page_.next();
    if (!rows.empty()) encoder_.start(page_.sheet(), rows, names_);
    return !rows.empty();
  }

  std::unique_ptr<Result> result_;
  std::unique_ptr<Format> format_;
  Page page_;
  Encoder encoder_;
  Encoder::SensorNames names_;
  Reservation room_;
  bool begun_ = false;
};

class WholeJson final : public Answer {
 public:
  explicit WholeJson(std::string text) : text_(std::move(text)) {}
  [[nodiscard]] std::string_view content_type() const override { return "application/json"; }
  bool next(std::string& out) override {
    out += text_;
    return true;
  }

 private:
  std::string text_;
};

std::unique_ptr<Answer> answer_with_cost(const Result& result, const OpenSheets& open) {
  Page page(result, open);
  uint64_t rows = 0;
  while (const size_t count = page.next().size()) rows += count;
  const ScanCost cost = page.cost();
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("via").string(name_of(cost.via));
  json.key("blocks_read").number(cost.blocks_read).key("blocks_skipped").number(cost.blocks_skipped);
  json.key("bytes_read").number(cost.bytes_read).key("rows").number(rows).end_object();
  return std::make_unique<WholeJson>(text + '\n');
}

}  // namespace

std::unique_ptr<Answer> answer_with_page(std::unique_ptr<Result> result, const OpenSheets& open) {
  if (result->explains) return answer_with_cost(*result, open);
  TimeStyle& times = result->heading.times;
  if (result->format == FormatName::Csv && !times.epoch) times.fraction_digits = common_fraction_digits(*result, open);
  return std::make_unique<Rows>(std::move(result), open);
}

}  // namespace weft
