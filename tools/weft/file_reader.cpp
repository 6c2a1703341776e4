#include "tools/weft/file_reader.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "ingest/binary_files.hpp"
#include "ingest/csv/sheet.hpp"
#include "ingest/reader.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "tools/weft/export_format.hpp"
#include "tools/weft/saved_batches.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

/// A file that fits the first piece is read from its disk only once, however often it is gone through.
constexpr size_t kFirstPieceBytes = 32 * kMiB;
constexpr size_t kPieceBytes = 4 * kMiB;
constexpr size_t kMaxUnreadBytes = 1024 * kMiB;
constexpr size_t kBatchBytes = 512 * kKiB;

std::filesystem::path without_compression(std::filesystem::path path) {
  if (path.extension() == ".gz" || path.extension() == ".zst") path.replace_extension();
  return path;
}

/// Whether any of the first lines is line protocol with a field.
bool holds_line_protocol(std::string_view text) {
  std::string sample(text.substr(0, kMiB));
  const WriteOptions options{.format = InputFormat::Line, .precision = 1};
  Batch batch;
  Report report;
  read_message(options, PaddedText(sample), batch, report);
  return report.accepted > 0 && report.accepted * 4 >= report.rejected;
}

InputFormat format_of_file(const std::filesystem::path& path, std::string_view text) {
  const auto is = [&](std::string_view extension) { return lower_case(path.extension().native()) == extension; };
  if (const auto columnar = columnar_format_of(text)) return *columnar;
  if (is(".parquet")) return InputFormat::Parquet;
  if (is(".csv") || is(".tsv")) return InputFormat::Csv;
  if (is(".senml")) return InputFormat::Senml;
  if (is(".lp")) return InputFormat::Line;
  if (is(".json") || is(".ndjson") || is(".jsonl")) return InputFormat::Json;
  text = trimmed(without_byte_order_mark(text));
  if (text.starts_with('{') || text.starts_with('[')) return InputFormat::Json;
  return holds_line_protocol(text) ? InputFormat::Line : InputFormat::Csv;
}

}  // namespace

FileReader::FileReader(InputFile& file, const InputPart& part, WriteOptions options)
    : file_(file), options_(std::move(options)), first_(file.next_piece({}, kFirstPieceBytes)) {
  complete_options(part);
  if (!is_columnar(options_.format)) return;
  options_.limits.body_bytes = SIZE_MAX;
  first_ = file_.whole();
}

void FileReader::complete_options(const InputPart& part) {
  const std::filesystem::path path = without_compression(part.path);
  if (options_.sensor) {
    boost::replace_all(*options_.sensor, "{file}", path.stem().native());
    boost::replace_all(*options_.sensor, "{sheet}", part.sheet.value_or(path.stem()));
  }
  if (part.sheet) {
    options_.format = InputFormat::Csv;
    options_.csv.separator = kSheetSeparator;
    options_.charset.clear();
  } else if (is_export(first_.view())) {
    if (options_.duplicates.value_or(DuplicatePolicy::Last) != DuplicatePolicy::Last) {
      fail(Fault::Invalid, "in an export the later of two values is the true one; leave out --duplicates");
    }
    options_.is_export = true;
    options_.format = InputFormat::Line;
    options_.precision = options_.precision.value_or(1);
  }
  if (!options_.format) options_.format = format_of_file(path, first_.view());
  if (options_.format == InputFormat::Line || options_.format == InputFormat::Value) return;
  options_.duplicates = options_.duplicates.value_or(DuplicatePolicy::Refuse);
  options_.refuses_untimed = options_.refuses_untimed.value_or(true);
}

void FileReader::read(Report& report, const std::function<void(Batch&)>& take) {
  const bool is_json = options_.format == InputFormat::Json || options_.format == InputFormat::Senml;
  if (!is_json || options_.duplicates != DuplicatePolicy::Refuse) return parse(options_, false, report, take);

  // The check takes up to four passes, and JSON has no cheap way to make them.
  PagedMemory paged;
  std::pmr::monotonic_buffer_resource memory(&paged);
  SavedBatches saved(memory);
  WriteOptions unchecked = options_;
  unchecked.duplicates = DuplicatePolicy::Last;
  parse(unchecked, true, report, [&](const Batch& batch) { saved.add(batch); });
  saved.refuse_duplicates();
  uint64_t readings = 0;
  saved.replay([&](Batch& batch) {
    readings += batch.rows().size();
    take(batch);
    const double share = static_cast<double>(readings) / static_cast<double>(report.accepted);
    show_progress(fmt::format("{}{} readings", progress_bar(share), readings));
  });
}

void FileReader::parse(const WriteOptions& options, bool is_checking, Report& report,
                       const std::function<void(Batch&)>& take) {
  PagedMemory paged;
  std::pmr::monotonic_buffer_resource memory(&paged);
  Reader reader(options, first_, report, file_.ended(), memory);
  Batch batch;
  const auto read_piece = [&] {
    for (bool more = true; more;) {
      batch.clear();
      more = reader.read(batch, kBatchBytes);
      batch.for_each_unit([&](uint32_t slot, std::string_view unit) {
        const Batch::Name& column = batch.columns()[slot];
        units_[batch.tables()[column.table].table].emplace(batch.name_text(column), unit);
      });
      take(batch);
    }
    show(is_checking ? 0 : report.accepted);
  };
  for (read_piece(); !file_.ended() || reader.wants_start(); read_piece()) {
    if (reader.is_checking() || reader.wants_start()) file_.retain_piece();
    const std::string_view unread = reader.unread();
    if (unread.size() >= kMaxUnreadBytes) fail(Fault::TooLarge, "a record or document is over 1 GiB; split it");
    if (reader.wants_start()) {
      file_.rewind();
      start_ = std::chrono::steady_clock::now();
    }
    const PaddedText piece = file_.next_piece(unread, std::max(kPieceBytes, unread.size()));
    reader.resume(piece, file_.ended());
  }
}

void FileReader::show(uint64_t readings) const {
  const auto share = file_.share_read();
  const double megabytes = static_cast<double>(file_.inflated_bytes()) / 1e6;
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start_;
  show_progress(fmt::format("{}{:.0f} MB  {:.0f} MB/s  {}", share ? progress_bar(*share) : "", megabytes,
                            megabytes / seconds.count(),
                            readings == 0 ? "checking" : fmt::format("{} readings", readings)));
}

}  // namespace weft
