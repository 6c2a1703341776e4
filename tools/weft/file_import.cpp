#include "tools/weft/file_import.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "ingest/text/number.hpp"
#include "query/output/json_writer.hpp"
#include "store/model/error.hpp"
#include "store/model/if_found.hpp"
#include "tools/weft/export_format.hpp"
#include "tools/weft/file_reader.hpp"
#include "tools/weft/files/zip_archive.hpp"
#include "tools/weft/part_conflicts.hpp"
#include "tools/weft/preview.hpp"
#include "tools/weft/terminal.hpp"
#include "tools/weft/uploader.hpp"

namespace weft {
namespace {

constexpr uint64_t kMaxToldRefusals = 100;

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

/// What a parser calls a line is a row in a sheet.
std::string with_rows(std::string message) {
  bool is_quoted = false;
  for (size_t at = 0; at < message.size(); at += message[at] == '\\' ? 2 : 1) {
    if (message[at] == '"') is_quoted = !is_quoted;
    if (is_quoted || (at > 0 && message[at - 1] != ' ')) continue;
    for (const std::string_view word : {"line ", "lines "}) {
      if (message.compare(at, word.size(), word) == 0 && is_digit(message[at + word.size()]))
        message.replace(at, 4, "row");
    }
  }
  return message;
}

class FileImport {
 public:
  FileImport(const InputPart& part, std::optional<std::string_view> space, const Parameters& arguments)
      : part_(part), comments_(space) {
    if (!arguments.flag("dry_run")) uploader_.emplace(arguments, patience_in(arguments));
  }

  bool run(InputFile& file, const WriteOptions& options) {
    try {
      FileReader reader(file, part_, options);
      reader.read(parsed_, [&](const Batch& batch) { take(batch, reader.options()); });
      if (uploader_) {
        uploader_->finish();
        for (const auto& [table, units] : reader.units()) send_units(table, units);
      }
      tell_refusals();
      comments_.finish();
    } catch (const Error& error) {
      const uint64_t stored = uploader_ ? uploader_->take_report().accepted : 0;
      fail(error.fault(), "{}{}", worded(error.what()),
           stored == 0 ? "" : fmt::format(" (at least {} readings were stored)", stored));
    }
    tell_summary();
    return rejected() == 0 && !lacks_settings_;
  }

 private:
  void take(const Batch& batch, const WriteOptions& options) {
    if (uploader_) {
      if (options.is_export && !batch.rows().empty()) note_earlier_tables();
      uploader_->send(comments_.space(), batch);
    } else if (!batch.rows().empty() && !std::exchange(previewed_, true)) {
      print(preview_of(batch));
    }
    if (options.format == InputFormat::Csv && !remark_) {
      remark_ = text_among_numbers(batch);
      if (remark_) tell_of(*remark_);
    }
    const auto call = comments_.follow(std::exchange(parsed_.comment, {}));
    if (call && call->path == "/v1/summaries") has_summaries_ = true;
    if (call && uploader_) make_call(*call);
    tell_refusals();
  }

  void send_units(const std::string& table, const Units& units) {
    std::string body;
    JsonWriter json(body);
    json.begin_object();
    for (const auto& [column, unit] : units) json.key(column).string(unit);
    json.end_object();
    fill_units({"POST", "/v1/units", Parameters({{"namespace", comments_.space()}, {"table", table}}), body});
  }

  void fill_units(const HttpCall& call) {
    // The table is not found if no reading was stored, nor the route if the daemon is older than units.
    if_found([&] { uploader_->call(call); });
  }

  /// Before a namespace gets its first reading.
  void note_earlier_tables() {
    const auto [tables, is_new] = earlier_tables_.try_emplace(comments_.space());
    try {
      if (is_new) tables->second = uploader_->tables_with_readings(comments_.space());
    } catch (const Error& error) {
      if (error.fault() != Fault::Forbidden) throw;  // A token that only writes changes no settings either.
    }
  }

  /// An export's oldest readings may have aged past its retention. They may go, unless the user's own would go too.
  void make_call(HttpCall call) {
    constexpr std::string_view kSettings = "/v1/tables/";
    if (call.path == "/v1/units") return fill_units(call);
    note_earlier_tables();
    if (call.method != "PUT" || !call.path.starts_with(kSettings)) {
      uploader_->call(call);
      return;
    }
    const auto& earlier = earlier_tables_[comments_.space()];
    const std::string table = call.path.substr(kSettings.size());
    if (earlier && std::ranges::count(*earlier, table, path_segment) == 0) call.parameters.add("confirm", "true");
    try {
      uploader_->call(call);
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("confirm=true") == std::string_view::npos) throw;
      lacks_settings_ = true;
      tell(
          fmt::format("{}: the table {} keeps its own settings, since it had readings before and the export's would "
                      "delete some; to apply them all the same, PUT {} to {}?{}&confirm=true",
                      part_.name, table, call.body, call.path, call.parameters.to_form()));
    }
  }

  [[nodiscard]] std::string worded(std::string_view message) const {
    return fmt::format("{}: {}", part_.name, part_.sheet ? with_rows(with_options(message)) : with_options(message));
  }

  void tell_of(const Refusal& refusal) const { tell(worded(fmt::format("line {}: {}", refusal.line, refusal.reason))); }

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

  [[nodiscard]] uint64_t rejected() const { return parsed_.rejected + stored_.rejected; }

  void tell_summary() const {
    const uint64_t good = parsed_.accepted - stored_.rejected;
    std::string summary = fmt::format("{}: {} {} reading{}", part_.name, uploader_ ? "stored" : "would store", good,
                                      good == 1 ? "" : "s");
    if (has_summaries_) summary += " and the export's summaries";
    if (rejected() > 0) summary += fmt::format("; refused: {}", rejected());
    if (parsed_.skipped_cells > 0) summary += fmt::format("; cells with no reading: {}", parsed_.skipped_cells);
    if (parsed_.overwritten_cells > 0) summary += fmt::format("; cells written twice: {}", parsed_.overwritten_cells);
    tell(summary);
  }

  const InputPart& part_;
  ExportComments comments_;
  std::optional<Uploader> uploader_;
  Report parsed_;
  Report stored_;
  std::optional<Refusal> remark_;
  uint64_t told_ = 0;
  bool previewed_ = false;
  bool has_summaries_ = false;
  /// By namespace, those that had readings before this import. Nothing if that is not known.
  std::map<std::string, std::optional<std::set<std::string>>> earlier_tables_;
  bool lacks_settings_ = false;
};

InputFile open_input(const InputPart& whole) {
  try {
    return InputFile(whole.path);
  } catch (const Error& error) {
    fail(error.fault(), "{}: {}", whole.name, error.what());
  }
}

/// A part that cannot be read costs only itself.
bool import_parts(Unpacked unpacked, const WriteOptions& options, std::optional<std::string_view> space,
                  const Parameters& arguments) {
  refuse_conflicts(unpacked, options);
  size_t good_parts = 0;
  size_t refused_parts = 0;
  for (const InputPart& part : unpacked.parts) {
    FileImport import(part, space, arguments);
    try {
      InputFile file(unpacked.spill, part.range);
      if (import.run(file, options)) ++good_parts;
    } catch (const Error& error) {
      const bool is_its_own = error.fault() == Fault::Invalid || error.fault() == Fault::TooLarge;
      if (!is_its_own || ++refused_parts == unpacked.parts.size()) throw;
      tell(error.what());
    }
  }
  return unpacked.is_whole && good_parts == unpacked.parts.size();
}

}  // namespace

bool import_file(const std::string& path, const WriteOptions& options, std::optional<std::string_view> space,
                 const Parameters& arguments) {
  const InputPart whole{path == "-" ? "standard input" : path, path};
  InputFile file = open_input(whole);
  if (!is_zip(file.first_bytes())) return FileImport(whole, space, arguments).run(file, options);
  return import_parts(unpack(std::move(file).seekable(), whole, arguments), options, space, arguments);
}

}  // namespace weft
