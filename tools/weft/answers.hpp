#pragma once

#include <optional>
#include <string>

#include "ingest/report.hpp"
#include "store/model/error.hpp"
#include "store/pinned_files.hpp"
#include "tools/weft/http_client.hpp"
#include "tools/weft/terminal.hpp"

// The daemon's JSON, as the client needs it.

namespace weft {

/// The error that a failed reply tells of.
Error error_in(const HttpReply& reply);

/// The counts and refusals of a partial write; nothing for any other reply.
std::optional<Report> partial_write_in(const HttpReply& reply);

/// From one line of a verification.
CheckedPart checked_part_in(const std::string& json);

std::vector<std::string> namespaces_in(const std::string& json);
std::vector<std::string> tables_in(const std::string& json);

/// A row for each sensor that is pending or firing, and for each alert that has none.
TextTable alerts_in(const std::string& json);
/// Each receiver's name, and why it did not take the trial, if it did not.
std::vector<Parameters::Entry> trials_in(const std::string& json);

struct ResultPage {
  TextTable table;
  bool has_more = false;
};
ResultPage result_in(const std::string& json);

}  // namespace weft
