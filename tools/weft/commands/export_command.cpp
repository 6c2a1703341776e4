#include <array>

#include "tools/weft/arguments.hpp"
#include "tools/weft/export_format.hpp"

namespace weft {
namespace {

constexpr auto kSelectors = std::to_array<Option>({
    {"namespace", "NAME", "The namespace (default: default)"},
    {"table", "NAME", "Only this table; repeatable", Option::Repeatable},
    {"sensor", "ID", "Only this sensor; repeatable", Option::Repeatable},
    {"prefix", "TEXT", "Only sensors whose ids start so"},
    {"from", "TIME", "Only readings from this time on"},
    {"to", "TIME", "Only readings before this time"},
});

ExitCode run(const Parameters& arguments) {
  HttpClient client(arguments);
  print_export(client, parameters_among(arguments, kSelectors));
  return ExitCode::Done;
}

}  // namespace

Command export_command() {
  return {"export",
          "Print a namespace's readings, settings and attributes, for weft import",
          "  weft export --namespace farm | zstd > farm.weft.zst\n"
          "  weft export | weft import --url https://other:8686",
          {},
          {kSelectors.begin(), kSelectors.end()},
          run};
}

}  // namespace weft
