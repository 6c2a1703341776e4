#include "store/local/backup/backup_folder.hpp"
#include "store/local/backup/pinned_folder.hpp"
#include "tools/weft/answers.hpp"
#include "tools/weft/command.hpp"
#include "tools/weft/locations.hpp"

namespace weft {
namespace {

void print_damage(const CheckedPart& part) { print(fmt::format("{}: {}\n", part.file, part.problem)); }

ExitCode conclude(const CopyReport& report, std::string_view advice) {
  for (const CheckedPart& part : report.damaged) print_damage(part);
  print(fmt::format("copied {} files ({} bytes), kept {}\n", report.copied_files, report.copied_bytes,
                    report.kept_files));
  if (report.damaged.empty()) return ExitCode::Done;
  tell(fmt::format("weft: the copy is made, but the files above came damaged; {}", advice));
  return ExitCode::Faulty;
}

ExitCode backup(const Parameters& arguments) {
  HttpClient client(arguments);
  BackupFolder folder(location_of(*arguments.one("destination"), Intent::Write));
  std::string held;
  for (const std::string& name : folder.held()) held += name + '\n';
  client.call({"POST", "/v1/admin/backup", {}, held, [&](std::string_view bytes) { folder.receive(bytes); }});
  return conclude(folder.finish(), "run weft verify to have the daemon rebuild them, then back up again");
}

ExitCode restore(const Parameters& arguments) {
  const std::string_view data = *arguments.one("data");
  if (is_url(data)) fail(Fault::Invalid, "weftd needs its data on a disk; give the backup first, and then a folder");
  return conclude(restore_backup(location_of(*arguments.one("backup"), Intent::Read), location_of(data, Intent::Write)),
                  "weftd rebuilds them from their twins");
}

ExitCode verify(const Parameters& arguments) {
  CheckedPart all;
  uint64_t damaged = 0;
  const auto count = [&](const CheckedPart& part) {
    all.bytes += part.bytes;
    all.cells += part.cells;
    show_progress(fmt::format("{} cells", all.cells));
    if (part.problem.empty()) return;
    ++damaged;
    print_damage(part);
  };
  if (const auto backup = arguments.one("backup")) {
    const auto files = pin_resting_folder(location_of(*backup, Intent::Read));
    while (const auto part = files->verify()) count(*part);
  } else {
    const auto count_line = [&](std::string_view line) { count(checked_part_in(std::string(line))); };
    HttpClient(arguments).call({"POST", "/v1/admin/verify", {}, {}, line_by_line(count_line)});
  }
  print(fmt::format("checked {} cells in {} bytes: {}\n", all.cells, all.bytes,
                    damaged == 0 ? "no damage" : fmt::format("{} damaged", damaged)));
  return damaged == 0 ? ExitCode::Done : ExitCode::Faulty;
}

}  // namespace

Command backup_command() {
  return {"backup",
          "Copy a running daemon's data to a folder or to S3, or bring that copy up to date",
          "  weft backup /mnt/usb/weft\n"
          "  weft backup s3://bucket/weft",
          {{"destination", "PLACE", "Where the backup is kept: a folder, or s3://BUCKET/PATH", Option::Required}},
          {},
          backup};
}

Command restore_command() {
  return {"restore",
          "Make a new data folder from a backup",
          "  weft restore /mnt/usb/weft ./weft-data\n"
          "  weft restore s3://bucket/weft ./weft-data",
          {{"backup", "PLACE", "The backup: a folder, or s3://BUCKET/PATH", Option::Required},
           {"data", "FOLDER", "The data folder, which must be empty or absent", Option::Required}},
          {},
          restore};
}

Command verify_command() {
  return {"verify",
          "Check every checksum, and that both stored tables hold the same cells",
          "  weft verify\n"
          "  weft verify /mnt/usb/weft",
          {{"backup", "PLACE", "A backup, also on S3, or a data folder that is not in use (default: ask the daemon)"}},
          {},
          verify};
}

}  // namespace weft
