#include "query/request/page_answer.hpp"

#include <deque>

#include "query/output/json_writer.hpp"
#include "query/result/page.hpp"

namespace weft {
namespace {

constexpr size_t kPieceBytes = 160 * kKiB;
constexpr size_t kPreviewsPerPool = 4;
/// A preview this small is kept however busy the pool is, so that small results look the same every time.
constexpr size_t kSmallPreviewBytes = 512 * kKiB;

/// A page whose first sheets can be looked at, and then read again.
class RewindablePage final : public Preview {
 public:
  RewindablePage(const Result& result, Cursors cursors)
      : result_(result),
        cursors_(std::move(cursors)),
        page_(std::in_place, result),
        room_(*result.resources().memory) {}

  Sheet* next() override {
    if (skimmed_) return skimmed_->next(sheet_) ? &sheet_ : nullptr;
    if (!rewound_) return look_ahead();
    if (kept_.empty()) return page_->next(sheet_) ? &sheet_ : nullptr;
    sheet_ = std::move(kept_.front());
    kept_.pop_front();
    room_.force_resize(room_.bytes() - sheet_.size_bytes());
    return &sheet_;
  }

  [[nodiscard]] bool is_full() const override { return full_; }

  void skim() override { skimmed_ = page_->skim(); }

  /// Goes back to the first sheet, once.
  void rewind() {
    rewound_ = true;
    skimmed_.reset();
    if (lost_sheets_) page_.emplace(result_);
    size_t bytes = 0;
    for (const Sheet& sheet : kept_) bytes += sheet.size_bytes();
    room_.force_resize(bytes);
  }

  [[nodiscard]] std::optional<std::string> cursor() const override {
    return page_->rest() ? std::optional(cursors_.at(*page_->rest())) : std::nullopt;
  }
  /// Of the sheet that is being written.
  [[nodiscard]] size_t sheet_bytes() const { return sheet_.size_bytes(); }

 private:
  Sheet* look_ahead() {
    // The sink may have laid the last one out.
    const size_t kept_bytes = kept_.empty() ? 0 : earlier_bytes_ + kept_.back().size_bytes();
    if (!page_->next(sheet_)) return nullptr;
    if (full_) {
      lost_sheets_ = true;
      kept_.clear();
      room_.force_resize(sheet_.size_bytes());
      return &sheet_;
    }
    earlier_bytes_ = kept_bytes;
    const size_t bytes = kept_bytes + sheet_.size_bytes();
    const size_t most_bytes = result_.resources().memory->capacity_bytes() / kPreviewsPerPool;
    full_ = bytes > kSmallPreviewBytes && (bytes > most_bytes || !room_.try_resize(bytes));
    room_.force_resize(bytes);
    return &kept_.emplace_back(std::exchange(sheet_, {}));
  }

  const Result& result_;
  Cursors cursors_;
  std::optional<Page> page_;
  std::unique_ptr<Sheets> skimmed_;
  Sheet sheet_;
  std::deque<Sheet> kept_;
  size_t earlier_bytes_ = 0;  ///< Of the kept sheets before the last.
  Reservation room_;
  bool full_ = false;
  bool lost_sheets_ = false;
  bool rewound_ = false;
};

class StreamedPage final : public Answer {
 public:
  StreamedPage(std::unique_ptr<Result> result, const Presentation& presentation, Cursors cursors)
      : result_(std::move(result)),
        sink_(make_sink(presentation, result_->heading(), result_->resources())),
        page_(*result_, std::move(cursors)),
        room_(*result_->resources().memory) {
    room_.resize(kPieceBytes, "raise the `memory` setting");
  }

  [[nodiscard]] std::string_view content_type() const override { return sink_->content_type(); }

  bool next(std::string& out) override {
    const size_t enough = out.size() + kPieceBytes;
    if (!std::exchange(begun_, true)) {
      sink_->begin(out, page_);
      page_.rewind();
    }
    // Fetching ahead lets the last rows go out with the end, and a failure come before the first byte.
    while (!sink_->is_done() || start_sheet()) {
      if (out.size() >= enough) return false;
      sink_->append_piece(out);
      room_.force_resize(kPieceBytes + page_.sheet_bytes() + sink_->size_bytes());
    }
    while (!sink_->end(out, page_.cursor())) {
      if (out.size() >= enough) return false;
    }
    return true;
  }

 private:
  bool start_sheet() {
    Sheet* sheet = page_.next();
    if (sheet != nullptr) sink_->take(*sheet);
    return sheet != nullptr;
  }

  std::unique_ptr<Result> result_;
  std::unique_ptr<Sink> sink_;
  RewindablePage page_;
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

std::unique_ptr<Answer> answer_with_cost(const Result& result) {
  Page page(result);
  uint64_t rows = 0;
  for (Sheet sheet; page.next(sheet);) rows += sheet.size();
  const ScanCost cost = page.cost();
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("via").string(name_of(cost.via));
  json.key("blocks_read").number(cost.blocks_read).key("blocks_skipped").number(cost.blocks_skipped);
  json.key("bytes_read").number(cost.bytes_read).key("summaries_read").number(cost.summaries_read);
  json.key("cells_summarized").number(cost.cells_summarized).key("rows").number(rows).end_object();
  return std::make_unique<WholeJson>(text + '\n');
}

}  // namespace

std::unique_ptr<Answer> answer_with_page(std::unique_ptr<Result> result, const Presentation& presentation,
                                         Cursors cursors) {
  if (presentation.explains) return answer_with_cost(*result);
  return std::make_unique<StreamedPage>(std::move(result), presentation, std::move(cursors));
}

}  // namespace weft
