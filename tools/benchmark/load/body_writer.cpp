#include "tools/benchmark/load/body_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include <fmt/format.h>

namespace weft::load {
namespace {

void append_one(std::string& out, std::string_view text) { out += text; }
void append_one(std::string& out, char letter) { out += letter; }

template <typename Number>
  requires std::is_arithmetic_v<Number>
void append_one(std::string& out, Number number) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

template <typename... Parts>
void append(std::string& out, const Parts&... parts) {
  (append_one(out, parts), ...);
}

}  // namespace

BodyWriter::BodyWriter(std::string_view format, std::size_t body_bytes, BodySink sink)
    : is_array_(format == "json" || format == "senml"), body_bytes_(body_bytes), sink_(std::move(sink)) {
  const std::map<std::string_view, decltype(write_)> formats{
      {"line", &BodyWriter::write_line},     {"ndjson", &BodyWriter::write_object}, {"json", &BodyWriter::write_object},
      {"narrow", &BodyWriter::write_narrow}, {"senml", &BodyWriter::write_senml},   {"csv", &BodyWriter::write_csv}};
  const auto found = formats.find(format);
  if (found == formats.end()) throw std::invalid_argument(fmt::format("no format is named {}", format));
  write_ = found->second;
  if (is_array_) header_ += '[';
}

void BodyWriter::add(const Reading& reading) {
  record_.clear();
  (this->*write_)(reading);
  record_ += is_array_ ? ',' : '\n';
  if (body_.size() + record_.size() > body_bytes_) hand_over();
  if (body_.empty()) body_ = header_;
  body_ += record_;
  if (!tables_.contains(reading.table)) tables_.emplace(reading.table);
}

std::string BodyWriter::finish() {
  hand_over();
  return fmt::format(R"({{"values":{},"bodies":{},"tables":["{}"]}})", values_, bodies_, fmt::join(tables_, R"(",")"));
}

void BodyWriter::hand_over() {
  if (body_.empty()) return;
  if (is_array_) body_.back() = ']';
  sink_(body_);
  body_.clear();
  ++bodies_;
}

void BodyWriter::write_value(const Field& field) {
  ++values_;
  if (const auto* number = std::get_if<double>(&field.value)) {
    // Whole numbers print several times faster as integers, and never with an exponent.
    if (std::trunc(*number) == *number) return append(record_, static_cast<std::int64_t>(*number));
    return append(record_, *number);
  }
  if (const auto* integer = std::get_if<std::int64_t>(&field.value)) return append(record_, *integer);
  append(record_, '"', std::get<std::string_view>(field.value), '"');
}

void BodyWriter::write_line(const Reading& reading) {
  append(record_, reading.table, ',', reading.tags, ' ');
  for (const Field& field : reading.fields) {
    append(record_, field.name, '=');
    write_value(field);
    if (std::holds_alternative<std::int64_t>(field.value)) record_ += 'i';
    record_ += ',';
  }
  record_.back() = ' ';
  append(record_, reading.time_ns);
}

void BodyWriter::write_object(const Reading& reading) {
  append(record_, R"({"sensor":")", reading.tags, R"(","time":)", reading.time_ns);
  for (const Field& field : reading.fields) {
    append(record_, ",\"", field.name, "\":");
    write_value(field);
  }
  record_ += '}';
}

void BodyWriter::write_narrow(const Reading& reading) {
  for (const Field& field : reading.fields) {
    append(record_, R"({"sensor":")", reading.tags, R"(","time":)", reading.time_ns, R"(,"column":")", field.name,
           R"(","value":)");
    write_value(field);
    record_ += "}\n";
  }
  record_.pop_back();
}

void BodyWriter::write_senml(const Reading& reading) {
  append(record_, R"({"bn":")", reading.tags, R"(","bt":)", reading.time_ns / kSecond, ',');
  for (const Field& field : reading.fields) {
    append(record_, R"("n":")", field.name, R"(","v":)");
    write_value(field);
    record_ += "},{";
  }
  record_.resize(record_.size() - 2);
}

void BodyWriter::write_csv(const Reading& reading) {
  if (csv_columns_.empty()) {
    for (const Field& field : reading.fields) csv_columns_.push_back(field.name);
    header_ = fmt::format("time,sensor,{}\n", fmt::join(csv_columns_, ","));
  }
  append(record_, reading.time_ns, ",\"", reading.tags, '"');
  for (const std::string_view column : csv_columns_) {
    record_ += ',';
    const auto field = std::ranges::find(reading.fields, column, &Field::name);
    if (field != reading.fields.end()) write_value(*field);
  }
}

}  // namespace weft::load
