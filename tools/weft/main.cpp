#include <algorithm>
#include <csignal>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "s3/failure.hpp"
#include "store/model/error.hpp"
#include "tools/weft/command.hpp"
#include "tools/weft/terminal.hpp"

namespace weft {
namespace {

std::vector<Command> all_commands() {
  return {
      write_command(),    //
      query_command(),    //
      import_command(),   //
      export_command(),   //
      rename_command(),   //
      label_command(),    //
      backup_command(),   //
      restore_command(),  //
      verify_command(),   //
      archive_command(),  //
      alert_command(),    //
      token_command(),    //
      demo_command(),     //
  };
}

constexpr const char* kFooter = R"(Examples:
  weft write --sensor kitchen temperature=21.5
  weft import logger.csv --sensor roof --tz Europe/Paris
  weft query --sensor roof --from -1d --every 1h

The token, if the daemon needs one, is taken from WEFT_TOKEN. For s3://BUCKET/PATH, set AWS_ACCESS_KEY_ID,
AWS_SECRET_ACCESS_KEY, and AWS_REGION or AWS_ENDPOINT_URL.

Exit codes: 0 done; 1 some readings were refused, or damage was found; 2 a wrong command, file or request;
3 the daemon, the disk or S3 is unavailable; 4 the token or the AWS keys are missing, or may not do this.)";

/// An option, and the parameter that it sets.
struct Binding {
  std::string_view name;
  const CLI::Option* option;
};

Binding bind(CLI::App& app, const Option& option, bool is_operand) {
  std::string names(option.name);
  if (!is_operand) {
    std::ranges::replace(names, '_', '-');
    names.insert(0, "--");
  }
  const std::string help(option.help);
  CLI::Option* added = option.value_name.empty() ? app.add_flag(names, help) : app.add_option(names, help);
  if (!option.value_name.empty()) added->type_name(std::string(option.value_name));
  if (option.count == Option::Required) added->required();
  if (option.count == Option::Repeatable) {
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (is_operand) added->expected(1, -1)->allow_extra_args();
  }
  return {option.name, added};
}

/// The arguments, last first as CLI11 wants them, with the API's underscores allowed in the names of options.
std::vector<std::string> words_of(std::span<char*> arguments) {
  std::vector<std::string> words(arguments.begin(), arguments.end());
  for (std::string& word : words) {
    if (word == "--") break;
    if (word.starts_with("--")) std::replace(word.begin(), std::ranges::find(word, '='), '_', '-');
  }
  std::ranges::reverse(words);
  return words;
}

ExitCode exit_code_of(Fault fault) {
  if (fault == Fault::Unauthorized || fault == Fault::Forbidden) return ExitCode::Denied;
  if (fault == Fault::Unavailable) return ExitCode::Unavailable;
  return fault == Fault::Corrupt ? ExitCode::Faulty : ExitCode::Refused;
}

ExitCode run(std::span<char*> words) {
  CLI::App app("The client and toolbox of Weft, a store for sensor readings.", "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.footer(kFooter)->require_subcommand(0, 1)->fallthrough();
  const std::vector<Binding> shared{
      {"url",
       app.add_option("--url", "The daemon (default http://127.0.0.1:8686)")->type_name("URL")->envname("WEFT_URL")},
      {"ca", app.add_option("--ca", "The certificates to trust for https")->type_name("FILE")->envname("WEFT_CA")}};

  const std::vector<Command> commands = all_commands();
  std::vector<std::vector<Binding>> bindings;
  for (const Command& command : commands) {
    CLI::App& sub = *app.add_subcommand(std::string(command.name), std::string(command.summary));
    sub.footer(fmt::format("Examples:\n{}\n\nSee weft --help for --url, --ca, the token and the exit codes.",
                           command.examples));
    bindings.push_back(shared);
    for (const Option& operand : command.operands) bindings.back().push_back(bind(sub, operand, true));
    for (const Option& option : command.options) bindings.back().push_back(bind(sub, option, false));
  }
  try {
    app.parse(words_of(words));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Done : ExitCode::Refused;
  }

  for (size_t i = 0; i < commands.size(); ++i) {
    if (!app.got_subcommand(std::string(commands[i].name))) continue;
    Parameters arguments;
    for (const auto& [name, option] : bindings[i]) {
      for (const std::string& value : option->results()) arguments.add(std::string(name), value);
    }
    return commands[i].run(arguments);
  }
  fmt::print(stderr, "{}", app.help());
  return ExitCode::Refused;
}

}  // namespace
}  // namespace weft

int main(int count, char** words) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return static_cast<int>(weft::run(std::span(words, count).subspan(1)));
  } catch (const weft::Error& error) {
    weft::tell(fmt::format("weft: {}", error.what()));
    return static_cast<int>(weft::exit_code_of(error.fault()));
  } catch (const weft::s3::Failure& failure) {
    weft::tell(fmt::format("weft: {}", failure.what()));
    return static_cast<int>(weft::exit_code_of(failure.fault()));
  } catch (const std::exception& error) {
    weft::tell(fmt::format("weft: {}", error.what()));
    return static_cast<int>(weft::ExitCode::Unavailable);
  }
}
