#include "tools/weft/archive/ledger.hpp"

#include <simdjson.h>

#include "query/output/json_writer.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft::archive {
namespace {

namespace dom = simdjson::dom;

constexpr uint64_t kVersion = 1;

/// `problem` is the message for JSON that `read` cannot use.
auto parsed(const std::string& json, std::string_view problem, auto read) {
  try {
    dom::parser parser;
    return read(dom::element(parser.parse(json)));
  } catch (const simdjson::simdjson_error&) {
    fail(Fault::Invalid, "{}", problem);
  }
}

std::string text_of(dom::element text) { return std::string(std::string_view(text)); }

std::optional<Duration> retention_in(dom::element settings) {
  const dom::element retention = settings["retention"];
  return retention.is_null() ? std::nullopt : std::optional(parse_retention(retention));
}

}  // namespace

Digests Digests::parse(const std::string& json) {
  return parsed(json, "the answer is not one that this weft knows; check --url", [](dom::element answer) {
    Digests digests;
    digests.now = answer["now"];
    digests.deleted = answer["deleted"];
    digests.settings = simdjson::minify(dom::element(answer["settings"]));
    for (const dom::element month : answer["months"]) {
      digests.months[text_of(month["month"])] = text_of(month["digest"]);
    }
    return digests;
  });
}

std::string Digests::digest_of(const std::string& month) const {
  const auto found = months.find(month);
  return found == months.end() ? "" : found->second;
}

Ledger Ledger::parse(const std::string& json) {
  return parsed(json, "it is damaged; remove it, which costs no readings", [](dom::element root) {
    if (static_cast<uint64_t>(root["version"]) > kVersion) fail(Fault::Invalid, "a newer weft wrote it; upgrade");
    Ledger ledger;
    ledger.table = {text_of(root["namespace"]), text_of(root["table"])};
    ledger.deleted = root["deleted"];
    ledger.settings = simdjson::minify(dom::element(root["settings"]));
    for (const auto [name, entry] : dom::object(root["months"])) {
      Month& month = ledger.months[std::string(name)] = {text_of(entry["digest"]), entry["bytes"]};
      for (const auto [family, time] : dom::object(entry["kept"])) month.kept.emplace(family, static_cast<Time>(time));
    }
    return ledger;
  });
}

std::string Ledger::to_json() const {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("version").number(kVersion);
  json.key("namespace").string(table.space).key("table").string(table.table);
  json.key("deleted").number(deleted).key("settings").raw(settings).key("months").begin_object();
  for (const auto& [name, month] : months) {
    json.key(name).begin_object().key("digest").string(month.digest).key("bytes").number(month.size_bytes);
    json.key("kept").begin_object();
    for (const auto& [family, time] : month.kept) json.key(family).number(time);
    json.end_object().end_object();
  }
  json.end_object().end_object();
  return text + '\n';
}

TableSettings limits_in(const std::string& settings) {
  return parsed(settings, "the table's settings cannot be read", [](dom::element root) {
    TableSettings limits{.retention = retention_in(root)};
    for (const auto [name, entry] : dom::object(root["families"])) {
      FamilySettings& family = limits.families[std::string(name)] = {retention_in(entry)};
      if (!entry["max_versions"].is_null()) family.max_versions = static_cast<uint64_t>(entry["max_versions"]);
    }
    return limits;
  });
}

Units units_in(const std::string& settings) {
  return parsed(settings, "the table's units cannot be read", [](dom::element root) {
    Units units;
    for (const auto [column, unit] : dom::object(root["units"])) units.emplace(column, text_of(unit));
    return units;
  });
}

}  // namespace weft::archive
