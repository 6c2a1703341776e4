#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "config/settings.hpp"
#include "store/model/error.hpp"
#include "store/model/names.hpp"
#include "tools/weft/command.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

/// Leaves the file alone unless weftd would accept the result.
void add_to_settings(const Token& token, const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  const Flags flags{.config = path};
  if (std::ranges::count(parse_settings(text.view(), flags).tokens, token.name, &Token::name) != 0) {
    fail(Fault::Invalid, "{} has a token named {}; remove its table first, or use another name", path,
         in_quotes(token.name));
  }
  const std::string addition = "\n" + to_toml(token);
  parse_settings(text.str() + addition, flags);
  if (!(std::ofstream(path, std::ios::app) << addition << std::flush)) {
    fail(Fault::Invalid, "cannot write to {}: {}", path, std::generic_category().message(errno));
  }
}

std::string checked(std::string_view option, std::string_view name) {
  // An unset shell variable must not make a token that reaches everything.
  if (name.empty()) fail(Fault::Invalid, "the {} is empty", option);
  if (const auto problem = name_problem(name, Limits{}.name_bytes)) fail(Fault::Invalid, "the {} {}", option, *problem);
  return std::string(name);
}

ExitCode run(const Parameters& arguments) {
  const std::string secret = new_secret();
  Token token{checked("name", *arguments.one("name")), hash_secret(secret)};
  if (const auto space = arguments.one("namespace")) token.space = checked("namespace", *space);
  for (const std::string& prefix : arguments.all("prefix")) token.prefixes.push_back(checked("prefix", prefix));
  for (const std::string& tag : arguments.all("tag")) token.tags.push_back(parse_tag(checked("tag", tag)));
  for (const std::string& scope : arguments.all("scope")) token.scopes.push_back(parse_scope(scope));
  if (token.scopes.empty()) fail(Fault::Invalid, "say what the token may do: --scope read, write or admin");

  if (const auto path = arguments.one("config")) {
    add_to_settings(token, std::string(*path));
    tell(fmt::format("Added the token's hash to {}.", *path));
    tell("Start weftd with that file as its --config. If it was, run `systemctl reload weft`, or send it SIGHUP.");
  } else {
    tell_lines("Add this to weftd's settings, and send it SIGHUP:\n\n" + to_toml(token));
  }
  tell("The token, which cannot be shown again:");
  print(secret + "\n");
  return ExitCode::Done;
}

}  // namespace

Command token_command() {
  return {"token",
          "Make a token, which is printed once; the settings keep only its hash",
          "  weft token me --scope admin --config /etc/weft/weft.toml\n"
          "  weft token greenhouse --scope write --namespace garden --prefix greenhouse/ --config weft.toml\n"
          "  weft token acme --scope read --tag tenant=acme --config weft.toml",
          {{"name", "NAME", "What to call it in the settings and in errors", Option::Required}},
          {{"scope", "SCOPE", "read, write or admin (which includes both)", Option::Repeatable},
           {"namespace", "NAME", "The only namespace that it reaches"},
           {"prefix", "TEXT", "It reaches only the sensors whose ids start with this; repeatable", Option::Repeatable},
           {"tag", "NAME=VALUE", "It reaches only the sensors with this attribute; repeatable", Option::Repeatable},
           {"config", "FILE", "The settings to add it to (default: print what to add)"}},
          run};
}

}  // namespace weft
