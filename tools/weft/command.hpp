#pragma once

#include <string_view>
#include <vector>

#include "store/model/parameters.hpp"

// A subcommand is one file, which defines a function declared here and listed in main.cpp.

namespace weft {

enum class ExitCode {
  Done = 0,
  Faulty = 1,       ///< It ran, but some readings were refused, or it found damage.
  Refused = 2,      ///< The command line, the file or the request is wrong.
  Unavailable = 3,  ///< The daemon or the disk did not answer. Trying again is safe.
  Denied = 4,       ///< The token is missing, or may not do this.
};

struct Option {
  enum Count { Optional, Required, Repeatable };

  std::string_view name;        ///< `time_key` is typed `--time-key`, or `--time_key`.
  std::string_view value_name;  ///< Empty for a flag, whose value is `true`.
  std::string_view help;
  Count count = Optional;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  std::vector<Option> operands;  ///< Given by their place.
  std::vector<Option> options;
  /// Gets the operands and options that were given, and `url` and `ca`. An `Error` is printed, and sets the exit code.
  ExitCode (*run)(const Parameters& arguments);
};

Command write_command();
Command query_command();
Command import_command();
Command export_command();
Command rename_command();
Command label_command();
Command backup_command();
Command archive_command();
Command restore_command();
Command verify_command();
Command alert_command();
Command token_command();
Command demo_command();

}  // namespace weft
