#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/benchmark/load/reading.hpp"

namespace weft::load {

using BodySink = std::function<void(std::string_view)>;

/// Writes readings as request bodies, each as full as `body_bytes` allows and with at least one reading.
class BodyWriter {
 public:
  /// `format` is line, ndjson, json (an array), narrow (NDJSON), senml or csv. CSV has the first reading's columns
  /// only. Throws std::invalid_argument for another format.
  BodyWriter(std::string_view format, std::size_t body_bytes, BodySink sink);

  void add(const Reading& reading);

  /// Hands over the last body, and returns a JSON object that counts what was written.
  std::string finish();

 private:
  void write_line(const Reading& reading);
  void write_object(const Reading& reading);
  void write_narrow(const Reading& reading);
  void write_senml(const Reading& reading);
  void write_csv(const Reading& reading);
  void write_value(const Field& field);
  void hand_over();

  void (BodyWriter::*write_)(const Reading&) = nullptr;
  bool is_array_ = false;
  std::size_t body_bytes_;
  BodySink sink_;
  std::string header_;
  std::vector<std::string_view> csv_columns_;
  std::string record_;
  std::string body_;
  std::set<std::string, std::less<>> tables_;
  std::size_t values_ = 0;
  std::size_t bodies_ = 0;
};

}  // namespace weft::load
