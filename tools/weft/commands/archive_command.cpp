#include <algorithm>
#include <array>

#include "tools/weft/answers.hpp"
#include "tools/weft/archive/partitions.hpp"
#include "tools/weft/archive/table_archiver.hpp"
#include "tools/weft/command.hpp"
#include "tools/weft/locations.hpp"

namespace weft {
namespace {

using archive::MonthReport;

std::vector<TableName> chosen_tables(HttpClient& client, const Parameters& arguments) {
  std::vector<std::string> spaces = arguments.all("namespace");
  if (spaces.empty()) spaces = namespaces_in(client.call({"GET", "/v1/namespaces"}));
  const std::vector<std::string> wanted = arguments.all("table");
  std::vector<TableName> tables;
  for (const std::string& space : spaces) {
    for (std::string& table : tables_in(client.call({"GET", "/v1/tables", Parameters({{"namespace", space}})}))) {
      if (wanted.empty() || std::ranges::count(wanted, table) > 0) tables.push_back({space, std::move(table)});
    }
  }
  for (const std::string& table : wanted) {
    if (std::ranges::count(tables, table, &TableName::table) == 0) {
      fail(Fault::NotFound, "there is no table {}; check --table and --namespace", in_quotes(table));
    }
  }
  return tables;
}

/// One bad table or month holds up no other.
class Run {
 public:
  Run(HttpClient& client, archive::Destination& destination) : client_(client), destination_(destination) {}

  void archive(const TableName& table) {
    attempt(table, [&] {
      archive::TableArchiver archiver(client_, destination_, table);
      bool is_whole = true;
      for (const std::string& month : archiver.months()) {
        const std::string path = archive::path_of_month(table, month);
        show_progress(path);
        is_whole = attempt(table, [&] { count(path, archiver.update(month)); }) && is_whole;
      }
      if (is_whole) archiver.finish();
    });
  }

  void conclude() const {
    print(fmt::format("wrote {} months ({} cells, {} bytes), removed {}, kept {}\n", months_[MonthReport::Written],
                      cells_, size_bytes_, months_[MonthReport::Removed], months_[MonthReport::Kept]));
    if (fault_) fail(*fault_, "the archive is not up to date, for the reasons above");
  }

 private:
  bool attempt(const TableName& table, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      tell(fmt::format("weft: table {} of {}: {}", in_quotes(table.table), in_quotes(table.space), error.what()));
      fault_ = fault_.value_or(error.fault());
      return false;
    }
  }

  void count(const std::string& path, const MonthReport& report) {
    if (report.outcome == MonthReport::Written) print(fmt::format("{}: {} cells\n", path, report.cells));
    if (report.outcome == MonthReport::Removed) print(fmt::format("{}: removed, as all of it was deleted\n", path));
    ++months_[report.outcome];
    cells_ += report.cells;
    size_bytes_ += report.size_bytes;
  }

  HttpClient& client_;
  archive::Destination& destination_;
  std::array<uint64_t, 3> months_{};  ///< By outcome.
  uint64_t cells_ = 0;
  uint64_t size_bytes_ = 0;
  std::optional<Fault> fault_;  ///< The first.
};

ExitCode run(const Parameters& arguments) {
  HttpClient client(arguments);
  Location location = location_of(*arguments.one("destination"), Intent::Write);
  const std::vector<TableName> tables = chosen_tables(client, arguments);
  archive::Destination destination(std::move(location));
  Run run(client, destination);
  for (const TableName& table : tables) run.archive(table);
  run.conclude();
  return ExitCode::Done;
}

}  // namespace

Command archive_command() {
  return {"archive",
          "Keep all readings as Parquet, by table and month, also after they expire",
          "  weft archive /mnt/nas/readings\n"
          "  weft archive s3://bucket/readings --namespace farm",
          {{"destination", "PLACE", "Where the archive is kept: a folder, or s3://BUCKET/PATH", Option::Required}},
          {{"namespace", "NAME", "Only this namespace; repeatable", Option::Repeatable},
           {"table", "NAME", "Only this table; repeatable", Option::Repeatable}},
          run};
}

}  // namespace weft
