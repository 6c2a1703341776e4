#include "query/influxql/parsing/bindings.hpp"

#include <algorithm>

#include <simdjson.h>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::influxql {
namespace {

Expression literal_of(std::string_view name, simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::STRING:
      return Expression::of_string(std::string(element.get_string().value()));
    case Type::INT64:
      return Expression::of_number(Value::of_int(element.get_int64()));
    case Type::UINT64:
      return Expression::of_number(Value::of_uint(element.get_uint64()));
    case Type::DOUBLE:
      return Expression::of_number(Value::of_float(element.get_double()));
    case Type::BOOL:
      return Expression::of_number(Value::of_bool(element.get_bool()));
    default:
      fail(Fault::Invalid, "params: {} must be a string, a number or a bool", in_quotes(name));
  }
}

}  // namespace

Bindings parse_bindings(std::string_view json, const Charge& charge) {
  constexpr size_t kBytesPerValue = sizeof(Bindings::value_type) + 80;  // With its node, and its place in the document.
  const size_t values =
      std::ranges::count_if(json, [](char byte) { return byte == ',' || byte == '[' || byte == '{'; });
  charge(3 * json.size() + values * kBytesPerValue);
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  if (parser.parse(json.data(), json.size()).get(object) != simdjson::SUCCESS) {
    fail(Fault::Invalid, R"(params must be a JSON object, such as {{"room":"lab"}})");
  }
  Bindings bindings;
  for (const auto [name, element] : object) bindings.insert_or_assign(std::string(name), literal_of(name, element));
  return bindings;
}

}  // namespace weft::influxql
