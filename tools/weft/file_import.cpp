#include "tools/weft/file_import.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iterator>

#include "ingest/reader.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"
#include "tools/weft/export_format.hpp"
#include "tools/weft/input_file.hpp"
#include "tools/weft/preview.hpp"
#include "tools/weft/terminal.hpp"
#include "tools/weft/uploader.hpp"

namespace weft {
namespace {

/// A file that fits the first piece is read from its disk only once, however often it is gone through.
constexpr size_t kFirstPieceBytes = 32 * kMiB;
constexpr size_t kPieceBytes = 4 * kMiB;
constexpr size_t kMaxUnreadBytes = 1024 * kMiB;
constexpr size_t kBatchBytes = 512 * kKiB;
constexpr uint64_t kMaxToldRefusals = 100;

/// Whether any of the first lines is line protocol with a field.
bool holds_line_protocol(std::string_view text) {
  std::string sample(text.substr(0, kMiB));
  const WriteOptions options{.format = InputFormat::Line, .precision = 1};
  Batch batch;
  Report report;
  read_message(options, PaddedText(sample), batch, report);
  return report.accepted > 0 && report.accepted * 4 >= report.rejected;
}

InputFormat format_of_file(std::filesystem::path path, std::string_view text) {
  if (path.extension() == ".gz" || path.extension() == ".zst") path.replace_extension();
  const auto is = [&](std::string_view extension) { return lower_case(path.extension().native()) == extension; };
  if (is(".csv") || is(".tsv")) return InputFormat::Csv;
  if (is(".senml")) return InputFormat::Senml;
  if (is(".lp")) return InputFormat::Line;
  if (is(".json") || is(".ndjson") || is(".jsonl")) return InputFormat::Json;
  text = trimmed(without_byte_order_mark(text));
  if (text.starts_with('{') || text.starts_with('[')) return InputFormat::Json;
  return holds_line_protocol(text) ? InputFormat::Line : InputFormat::Csv;
}

/// The write parameter that `text` starts with. A plain word counts only before a `=`.
std::string_view parameter_at(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  const bool is_marked = word.find('_') != std::string_view::npos || text.substr(word.size()).starts_with('=');
  return is_marked && std::ranges::count(kWriteParameters, word) != 0 ? word : "";
}

/// The advice that ends a parser's message names a URL's parameters, which are options here.
std::string with_options(std::string_view message) {
  const size_t advice = message.rfind("; ");
  if (advice == std::string_view::npos) return std::string(message);
  std::string result(message.substr(0, advice));
  for (std::string_view rest = message.substr(advice); !rest.empty();) {
    const std::string_view name = rest.front() == ' ' || rest.front() == '&' ? parameter_at(rest.substr(1)) : "";
    if (name.empty()) {
      result += rest.front();
    } else {
      result += " --";
      std::ranges::replace_copy(name, std::back_inserter(result), '_', '-');
    }
    rest.remove_prefix(1 + name.size());
    if (!name.empty() && rest.starts_with('=')) {
      result += ' ';
      rest.remove_prefix(1);
    }
  }
  return result;
}

class FileImport {
 public:
  FileImport(const std::string& path, WriteOptions options, std::optional<std::string_view> space,
             const Parameters& arguments)
      : path_(path), name_(path == "-" ? "standard input" : path), options_(std::move(options)), comments_(space) {
    std::optional<Duration> patience;
    if (const auto given = arguments.one("retry_for")) patience = parse_duration(*given);
    if (!arguments.flag("dry_run")) uploader_.emplace(arguments, patience);
  }

  bool run() {
    try {
      read_all();
    } catch (const Error& error) {
      const uint64_t stored = uploader_ ? uploader_->take_report().accepted : 0;
      fail(error.fault(), "{}: {}{}", name_, with_options(error.what()),
           stored == 0 ? "" : fmt::format(" (at least {} readings were stored)", stored));
    }
    tell_summary();
    return rejected() == 0;
  }

 private:
  void read_all() {
    InputFile file(path_);
    const PaddedText first = file.next_piece({}, kFirstPieceBytes);
    complete_options(first.view());
    PagedMemory paged;
    std::pmr::monotonic_buffer_resource memory(&paged);
    Reader reader(options_, first, parsed_, file.ended(), memory);
    for (read_piece(reader, file); !file.ended() || reader.wants_start(); read_piece(reader, file)) {
      if (reader.is_checking() || reader.wants_start()) file.retain_piece();
      const std::string_view unread = reader.unread();
      if (unread.size() >= kMaxUnreadBytes) fail(Fault::TooLarge, "a record or document is over 1 GiB; split it");
      if (reader.wants_start()) {
        file.rewind();
        start_ = std::chrono::steady_clock::now();
      }
      const PaddedText piece = file.next_piece(unread, std::max(kPieceBytes, unread.size()));
      reader.resume(piece, file.ended());
    }
    if (uploader_) uploader_->finish();
    tell_refusals();
    comments_.finish();
  }

  void complete_options(std::string_view start) {
    if (is_export(start)) {
      if (options_.duplicates.value_or(DuplicatePolicy::Last) != DuplicatePolicy::Last) {
        fail(Fault::Invalid, "in an export the later of two values is the true one; leave out --duplicates");
      }
      options_.is_export = true;
      options_.format = InputFormat::Line;
      options_.precision = options_.precision.value_or(1);
    }
    if (!options_.format) options_.format = format_of_file(path_, start);
    if (options_.format == InputFormat::Line || options_.format == InputFormat::Value) return;
    options_.duplicates = options_.duplicates.value_or(DuplicatePolicy::Refuse);
    options_.refuses_untimed = options_.refuses_untimed.value_or(true);
  }

  void read_piece(Reader& reader, const InputFile& file) {
    for (bool more = true; more;) {
      batch_.clear();
      more = reader.read(batch_, kBatchBytes);
      if (uploader_) {
        uploader_->send(comments_.space(), batch_);
      } else if (!batch_.rows().empty() && !std::exchange(previewed_, true)) {
        print(preview_of(batch_));
      }
      if (options_.format == InputFormat::Csv && !remark_) {
        remark_ = text_among_numbers(batch_);
        if (remark_) tell_of(*remark_);
      }
      const auto call = comments_.follow(std::exchange(parsed_.comment, {}));
      if (call && uploader_) uploader_->call(*call);
      tell_refusals();
    }
    show(file);
  }

  void tell_of(const Refusal& refusal) const {
    tell(fmt::format("{}: line {}: {}", name_, refusal.line, with_options(refusal.reason)));
  }

  void tell_refusals() {
    if (uploader_) stored_ = uploader_->take_report();
    for (Report* report : {&parsed_, &stored_}) {
      for (const Refusal& refusal : report->refusals) {
        if (told_++ < kMaxToldRefusals) tell_of(refusal);
      }
      // A full report spares the parser the writing of reasons.
      if (told_ < kMaxToldRefusals) report->refusals.clear();
    }
  }

  void show(const InputFile& file) const {
    constexpr size_t kBarWidth = 24;
    std::string bar;
    if (const auto share = file.share_read()) {
      bar = fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(*share * kBarWidth), '#'), kBarWidth,
                        *share * 100);
    }
    const double megabytes = static_cast<double>(file.inflated_bytes()) / 1e6;
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start_;
    show_progress(fmt::format("{}{:.0f} MB  {:.0f} MB/s  {}", bar, megabytes, megabytes / seconds.count(),
                              parsed_.accepted == 0 ? "checking" : fmt::format("{} readings", parsed_.accepted)));
  }

  [[nodiscard]] uint64_t rejected() const { return parsed_.rejected + stored_.rejected; }

  void tell_summary() const {
    const uint64_t good = parsed_.accepted - stored_.rejected;
    std::string summary =
        fmt::format("{}: {} {} reading{}", name_, uploader_ ? "stored" : "would store", good, good == 1 ? "" : "s");
    if (rejected() > 0) summary += fmt::format("; refused: {}", rejected());
    if (parsed_.skipped_cells > 0) summary += fmt::format("; cells with no reading: {}", parsed_.skipped_cells);
    if (parsed_.overwritten_cells > 0) summary += fmt::format("; cells written twice: {}", parsed_.overwritten_cells);
    tell(summary);
  }

  std::string path_;
  std::string name_;
  WriteOptions options_;
  ExportComments comments_;
  std::optional<Uploader> uploader_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Batch batch_;
  Report parsed_;
  Report stored_;
  std::optional<Refusal> remark_;
  uint64_t told_ = 0;
  bool previewed_ = false;
};

}  // namespace

bool import_file(const std::string& path, const WriteOptions& options, std::optional<std::string_view> space,
                 const Parameters& arguments) {
  return FileImport(path, options, space, arguments).run();
}

}  // namespace weft
