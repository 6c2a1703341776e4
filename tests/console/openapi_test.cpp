#include <algorithm>
#include <map>
#include <set>
#include <string>

#include <gtest/gtest.h>
#include <simdjson.h>

#include "daemon/console/assets.hpp"
#include "daemon/routes/route_table.hpp"
#include "ingest/write_options.hpp"

namespace weft {
namespace {

using simdjson::dom::element;
using Names = std::set<std::string>;

constexpr const char* kAdvice = "; mend daemon/console/openapi/";

std::string name_of(std::string_view method, std::string_view path) {
  std::string name(method);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name.append(" ").append(path);
}

class OpenApi : public testing::Test {
 protected:
  OpenApi() {
    const std::string_view text = std::ranges::find(console_assets(), "/openapi.json", &Asset::path)->body;
    document_ = parser_.parse(simdjson::padded_string(text));
    for (const auto [path, methods] : simdjson::dom::object(document_["paths"])) {
      for (const auto [method, operation] : simdjson::dom::object(methods))
        operations[name_of(method, path)] = operation;
    }
    for (const Route& route : routes()) {
      if (!route.path.starts_with("/console/")) served[name_of(route.method, route.path)] = &route;
    }
  }

  Names parameters(const std::string& operation, std::string_view place) {
    Names names;
    simdjson::dom::array references;
    if (operations.at(operation)["parameters"].get(references) != simdjson::SUCCESS) return names;
    for (const element reference : references) {
      const element parameter = document_.at_pointer(std::string_view(reference["$ref"]).substr(1));
      if (std::string_view(parameter["in"]) == place) names.emplace(std::string_view(parameter["name"]));
    }
    return names;
  }

  std::map<std::string, element> operations;
  std::map<std::string, const Route*> served;

 private:
  simdjson::dom::parser parser_;
  element document_;
};

TEST_F(OpenApi, ListsEveryRouteAndNoOther) {
  for (const auto& [name, route] : served) EXPECT_TRUE(operations.contains(name)) << name << " is missing" << kAdvice;
  for (const auto& [name, operation] : operations)
    EXPECT_TRUE(served.contains(name)) << name << " is no route" << kAdvice;
}

TEST_F(OpenApi, ListsTheParametersThatEachRouteAccepts) {
  Names of_writes(kWriteParameters.begin(), kWriteParameters.end());
  of_writes.emplace("mapping");
  for (const auto& [name, route] : served) {
    // InfluxDB's paths ignore what they do not know, so they have no list to compare with.
    if (route->influx) continue;
    Names accepted = route->takes_readings ? of_writes : Names{};
    if (route->parameters) accepted = {route->parameters->begin(), route->parameters->end()};
    EXPECT_EQ(parameters(name, "query"), accepted) << name << kAdvice;
  }
}

TEST_F(OpenApi, DeclaresEachPathsPlaceholder) {
  for (const auto& [name, route] : served) {
    Names placeholders;
    if (const size_t open = name.find('{'); open != std::string::npos) {
      placeholders.insert(name.substr(open + 1, name.size() - open - 2));
    }
    EXPECT_EQ(parameters(name, "path"), placeholders) << name << kAdvice;
  }
}

TEST_F(OpenApi, NamesTheScopeThatEachRouteNeeds) {
  const std::map<Need, std::string> security{{Need::Nothing, "[]"},
                                             {Need::AnyToken, R"([{"token":[]}])"},
                                             {Need::Read, R"([{"token":["read"]}])"},
                                             {Need::ReadEverything, R"([{"token":["read"]}])"},
                                             {Need::Write, R"([{"token":["write"]}])"},
                                             {Need::Admin, R"([{"token":["admin"]}])"},
                                             {Need::AdminEverything, R"([{"token":["admin"]}])"}};
  for (const auto& [name, route] : served) {
    EXPECT_EQ(simdjson::minify(operations.at(name)["security"]), security.at(route->need)) << name << kAdvice;
  }
}

}  // namespace
}  // namespace weft
