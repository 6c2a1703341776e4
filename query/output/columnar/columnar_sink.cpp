#include "query/output/columnar/columnar_sink.hpp"

#include <algorithm>

#include "columnar/media_types.hpp"
#include "query/output/columnar/sheet_arrays.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

constexpr size_t kPieceBytes = 256 * kKiB;
/// A page of up to so many bytes of sheets is simply kept, until its types are known.
constexpr size_t kSmallPageBytes = kMiB;
constexpr size_t kBatchesPerPool = 32;
constexpr size_t kRowGroupsPerPool = 10;
constexpr size_t kMostRowGroupBytes = 32 * kMiB;
/// A row group's cells, their arrays' room to grow, and their pages.
constexpr size_t kRowGroupCopies = 3;
constexpr std::string_view kAdvice = "select fewer sensors or columns, or a shorter time, or use shape=narrow";

TimestampStyle timestamps_for(const TimeStyle& times) {
  const bool has_unit = times.epoch == kMillisecond || times.epoch == kMicrosecond;
  return {has_unit ? *times.epoch : 1, times.zone.name()};
}

class ColumnarSink final : public Sink {
 public:
  ColumnarSink(bool is_parquet, const Heading& heading, const TimeStyle& times, MemoryPool& memory)
      : is_parquet_(is_parquet), heading_(heading), times_(timestamps_for(times)), memory_(memory), room_(memory) {}

  [[nodiscard]] std::string_view content_type() const override {
    return is_parquet_ ? columnar::kParquetMediaType : columnar::kArrowMediaType;
  }

  void begin(std::string& /*out*/, Preview& rows) override {
    PageSurvey survey(heading_);
    bool is_small = true;
    for (size_t bytes = 0; Sheet* sheet = rows.next();) {
      survey.see(*sheet);
      bytes += sheet->size_bytes();
      if ((bytes > kSmallPageBytes || rows.is_full()) && std::exchange(is_small, false)) rows.skim();
    }
    cursor_ = rows.cursor();
    layout_.emplace(heading_, survey, times_, cursor_);
    layout_bytes_ = layout_->size_bytes();

    // Room for whole row groups is taken now, while a refusal can still be an answer.
    const size_t group_bytes = std::min(memory_.capacity_bytes() / kRowGroupsPerPool, kMostRowGroupBytes);
    const size_t page_bytes = is_small ? kSmallPageBytes / kRowGroupCopies : group_bytes;
    room_.resize(layout_bytes_ + (is_parquet_ ? std::min(page_bytes, group_bytes) * kRowGroupCopies : 0), kAdvice);

    arrays_.emplace(heading_, *layout_, memory_.capacity_bytes() / kBatchesPerPool);
    writer_ = is_parquet_ ? parquet_writer(layout_->schema, group_bytes) : arrow_writer(layout_->schema);
    writer_->begin(pending_);
  }

  void take(Sheet& sheet) override { arrays_->start(sheet); }
  [[nodiscard]] bool is_done() const override { return arrays_->done(); }

  void append_piece(std::string& out) override {
    if (pending_.empty()) writer_->write(arrays_->next(), pending_);
    // Parquet's footer grows with the file.
    const size_t bytes = layout_bytes_ + writer_->size_bytes() + pending_.capacity();
    if (bytes > room_.bytes()) room_.resize(bytes, kAdvice);
    hand_over(out);
  }

  bool end(std::string& out, const std::optional<std::string>& cursor) override {
    if (cursor != cursor_) fail_for_changed_page();
    if (!std::exchange(has_ended_, true)) writer_->end(pending_);
    hand_over(out);
    return pending_.empty();
  }

  [[nodiscard]] size_t size_bytes() const override { return arrays_ ? arrays_->size_bytes() : 0; }

 private:
  void hand_over(std::string& out) {
    if (out.empty() && sent_ == 0 && pending_.capacity() <= 2 * kPieceBytes) return pending_.swap(out);
    const std::string_view piece = std::string_view(pending_).substr(sent_, kPieceBytes);
    out += piece;
    sent_ += piece.size();
    if (sent_ == pending_.size()) pending_.resize(sent_ = 0);
  }

  bool is_parquet_;
  const Heading& heading_;
  TimestampStyle times_;
  MemoryPool& memory_;
  Reservation room_;
  std::optional<std::string> cursor_;
  std::optional<FileLayout> layout_;
  size_t layout_bytes_ = 0;
  std::optional<SheetArrays> arrays_;
  std::unique_ptr<columnar::TableWriter> writer_;
  std::string pending_;  ///< What the writer has given, of which `sent_` bytes are handed over.
  size_t sent_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Sink> arrow_sink(const Heading& heading, const TimeStyle& times, MemoryPool& memory) {
  return std::make_unique<ColumnarSink>(false, heading, times, memory);
}

std::unique_ptr<Sink> parquet_sink(const Heading& heading, const TimeStyle& times, MemoryPool& memory) {
  return std::make_unique<ColumnarSink>(true, heading, times, memory);
}

}  // namespace weft
