#include <CLI/CLI.hpp>
#include <spdlog/spdlog.h>
#include <sysexits.h>

#include "daemon/daemon.hpp"
#include "daemon/system/process.hpp"
#include "store/model/error.hpp"

int main(int count, char** arguments) {
  weft::Flags flags;
  bool check_only = false;
  CLI::App app("Stores sensor readings, and answers queries about them. Flags override the settings file.", "weftd");
  app.add_option("--config", flags.config, "A TOML file of settings")->type_name("FILE");
  app.add_option("--data", flags.data, "Where readings are kept (default ./weft-data)")->type_name("DIR");
  app.add_option("--http", flags.http, "Where to listen for HTTP (default 127.0.0.1:8686)")->type_name("ADDR:PORT");
  app.add_option("--udp", flags.udp, "Where to listen for UDP, or off (default 127.0.0.1:8686)")
      ->type_name("ADDR:PORT");
  app.add_option("--memory", flags.memory, "The most memory to use, such as 256MiB (default a quarter of the machine)")
      ->type_name("SIZE");
  app.add_flag("--read-only", flags.is_read_only, "Serve the folder, such as a backup, and change nothing in it");
  app.add_flag("--check-config", check_only, "Check the settings, and exit");
  app.set_version_flag("--version", "weftd " WEFT_VERSION);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : EX_USAGE;
  }

  weft::start_logging();
  try {
    if (check_only) {
      weft::check_settings(flags);
      std::puts("The settings are good.");
    } else {
      weft::run_daemon(flags);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    const auto* known = dynamic_cast<const weft::Error*>(&error);
    return known != nullptr && known->fault() == weft::Fault::Invalid ? EX_CONFIG : EXIT_FAILURE;
  }
}
