#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ingest/reader.hpp"

namespace weft {

using Rows = std::vector<std::string>;

/// What a body gave. A row is `[TABLE:]SENSOR@TIME COLUMN=VALUE...`, with the time in seconds, or `now`.
struct Parsed {
  Rows rows;
  std::vector<Time> times;
  std::vector<uint64_t> lines;
  Report report;
  std::string error;  ///< If it was refused whole.

  void add(const Batch& batch);
  [[nodiscard]] std::vector<uint64_t> refused_lines() const;
  /// Whether the error or a refusal holds `words`.
  [[nodiscard]] bool says(std::string_view words) const;
};

WriteOptions options_of(std::string_view form, const Limits& limits = {});

Parsed parse(std::string body, const WriteOptions& options);
Parsed parse(std::string body, std::string_view form = "");
Parsed parse_message(std::string message, const WriteOptions& options, const MessageOrigin& origin = {});
/// As a stream: a first piece, and then pieces of `piece_bytes`.
Parsed parse_in_pieces(std::string_view body, const WriteOptions& options, size_t first_bytes, size_t piece_bytes);

}  // namespace weft
