#include "tools/weft/part_conflicts.hpp"

#include <memory_resource>
#include <optional>
#include <string>

#include "ingest/duplicates.hpp"
#include "store/model/error.hpp"
#include "tools/weft/file_reader.hpp"

namespace weft {
namespace {

/// The check takes each row while it is open.
void check_rows(Batch& batch, const InputPart& part, Duplicates& duplicates, std::string& conflict) {
  std::string text;
  for (const Batch::Row& row : batch.rows()) {
    const Batch::Layout layout = batch.layouts()[row.layout];
    for (uint32_t cell = 0; cell < layout.size; ++cell) {
      Value value = batch.value(row, cell);
      value.text = text = value.text;
      batch.add_cell(batch.fields(layout)[cell].column(), value);
    }
    try {
      duplicates.place(batch, row.sensor, row.time, row.line);
    } catch (const Error& error) {
      if (error.fault() != Fault::Invalid) throw;
      conflict =
          fmt::format("{}: {} {} gives sensor {} another value than an earlier file or sheet does", part.name,
                      part.sheet ? "row" : "line", row.line, in_quotes(batch.name_text(batch.sensors()[row.sensor])));
      throw;
    }
    batch.abandon_row();
  }
}

void check_part(SpillFile& spill, const InputPart& part, const WriteOptions& options, Duplicates& duplicates) {
  std::string conflict;
  try {
    InputFile file(spill, part.range);
    FileReader reader(file, part, options);
    if (reader.options().duplicates.value_or(DuplicatePolicy::Last) == DuplicatePolicy::Last) return;
    Report report;
    reader.read(report, [&](Batch& batch) { check_rows(batch, part, duplicates, conflict); });
  } catch (const Error& error) {
    if (error.fault() == Fault::Unavailable) throw;
  }
  if (conflict.empty()) return;
  fail(Fault::Invalid,
       "{}, so nothing was stored; if each is a sensor give --sensor '{{{}}}', or choose with --member or --sheet, or "
       "store the later value with --duplicates last",
       conflict, part.sheet ? "sheet" : "file");
}

}  // namespace

void refuse_conflicts(Unpacked& unpacked, const WriteOptions& options) {
  if (unpacked.parts.size() < 2 || options.duplicates == DuplicatePolicy::Last) return;
  PagedMemory paged;
  std::pmr::monotonic_buffer_resource memory(&paged);
  for (Duplicates duplicates(DuplicatePolicy::Refuse, false, memory); duplicates.wants_pass(); duplicates.end_pass()) {
    for (const InputPart& part : unpacked.parts) check_part(unpacked.spill, part, options, duplicates);
  }
}

}  // namespace weft
