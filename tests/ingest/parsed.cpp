#include "tests/ingest/parsed.hpp"

#include <algorithm>

#include "store/model/error.hpp"

namespace weft {
namespace {

std::string text_of(const Value& value) {
  if (value.type == ValueType::Float) return fmt::format("{}", value.as_float());
  if (value.type == ValueType::Int) return fmt::format("{}i", value.as_int());
  if (value.type == ValueType::Uint) return fmt::format("{}u", value.bits);
  return value.type == ValueType::Bool ? fmt::format("{}", value.bits != 0) : fmt::format("'{}'", value.text);
}

std::string text_of(Time time) {
  if (time > system_time() - kMinute && time < system_time() + kSecond) return "now";
  std::string text = fmt::format("{}.{:09}", time / kSecond, std::abs(time % kSecond));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

void drain(Reader& reader, Parsed& parsed) {
  Batch batch;
  for (bool more = true; more; batch.clear()) {
    more = reader.read(batch, 32 * kKiB);
    parsed.add(batch);
  }
}

}  // namespace

void Parsed::add(const Batch& batch) {
  for (const Batch::Row& row : batch.rows()) {
    const Batch::Name& sensor = batch.sensors()[row.sensor];
    const std::string& table = batch.tables()[sensor.table].table;
    std::string text =
        fmt::format("{}{}@{}", table == kDefaultTable ? "" : table + ":", batch.name_text(sensor), text_of(row.time));
    for (size_t cell = 0; const Field field : batch.fields(batch.layouts()[row.layout])) {
      const Batch::Name& column = batch.columns()[field.column()];
      require(batch.tables()[column.table] == batch.tables()[sensor.table], "a row is of one table");
      text += fmt::format(" {}={}", batch.name_text(column), text_of(batch.value(row, cell++)));
    }
    rows.push_back(text);
    times.push_back(row.time);
    lines.push_back(row.line);
  }
}

std::vector<uint64_t> Parsed::refused_lines() const {
  std::vector<uint64_t> refused(report.refusals.size());
  std::ranges::transform(report.refusals, refused.begin(), &Refusal::line);
  return refused;
}

bool Parsed::says(std::string_view words) const {
  const auto holds = [&](const std::string& text) { return text.find(words) != std::string::npos; };
  return holds(error) || std::ranges::any_of(report.refusals, holds, &Refusal::reason);
}

WriteOptions options_of(std::string_view form, const Limits& limits) {
  return WriteOptions::from(Parameters::from_form(form), limits);
}

Parsed parse(std::string body, const WriteOptions& options) {
  Parsed parsed;
  try {
    Reader reader(options, PaddedText(body), parsed.report);
    drain(reader, parsed);
  } catch (const Error& error) {
    parsed.error = error.what();
  }
  return parsed;
}

Parsed parse(std::string body, std::string_view form) { return parse(std::move(body), options_of(form)); }

Parsed parse_message(std::string message, const WriteOptions& options, const MessageOrigin& origin) {
  Parsed parsed;
  Batch batch;
  read_message(options, PaddedText(message), batch, parsed.report, origin);
  parsed.add(batch);
  return parsed;
}

Parsed parse_in_pieces(std::string_view body, const WriteOptions& options, size_t first_bytes, size_t piece_bytes) {
  Parsed parsed;
  std::string piece(body.substr(0, first_bytes));
  std::string_view rest = body.substr(piece.size());
  try {
    Reader reader(options, PaddedText(piece), parsed.report, rest.empty());
    for (drain(reader, parsed); !rest.empty() || reader.wants_start(); drain(reader, parsed)) {
      if (reader.wants_start()) rest = body;
      const std::string_view more = rest.substr(0, reader.wants_start() ? first_bytes : piece_bytes);
      piece = std::string(reader.unread()).append(more);
      rest.remove_prefix(more.size());
      reader.resume(PaddedText(piece), rest.empty());
    }
  } catch (const Error& error) {
    parsed.error = error.what();
  }
  return parsed;
}

}  // namespace weft
