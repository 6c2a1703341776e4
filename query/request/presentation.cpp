#include "query/request/presentation.hpp"

#include <array>
#include <ranges>

#include "query/request/parameter_values.hpp"
#include "store/model/csv_marks.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 4> kFormats{"json", "ndjson", "csv", "line"};
constexpr std::array<std::string_view, 4> kMediaTypes{"application/json", "ndjson", "text/csv", "text/plain"};
constexpr std::array<std::string_view, 3> kShapes{"rows", "narrow", "wide"};
constexpr std::array<std::string_view, 2> kOrders{"sensor", "time"};

double quality_of(std::string_view media_range) {
  const size_t at = media_range.find("q=");
  if (at == std::string_view::npos) return 1;
  const std::string_view rest = media_range.substr(at + 2);
  const Value quality = number_in(rest.substr(0, rest.find_first_of("; ")));
  return quality.is_null() ? 0 : quality.to_double();
}

}  // namespace

FormatName requested_format(const QueryRequest& request) {
  if (const auto named = request.parameters.choice("format", kFormats)) return static_cast<FormatName>(*named);
  FormatName best = FormatName::Json;
  double best_quality = 0;
  for (const auto part : std::views::split(request.accept, ',')) {
    const std::string_view range(part.begin(), part.end());
    for (size_t format = 0; format < kMediaTypes.size(); ++format) {
      if (range.find(kMediaTypes[format]) == std::string_view::npos || quality_of(range) <= best_quality) continue;
      best = static_cast<FormatName>(format);
      best_quality = quality_of(range);
    }
  }
  return best;
}

std::unique_ptr<Format> make_format(FormatName name, const Heading& heading) {
  constexpr std::array kMakers{json_format, ndjson_format, csv_format, line_format};
  return kMakers.at(static_cast<size_t>(name))(heading);
}

Shape requested_shape(const QueryRequest& request, Shape usual) {
  const auto named = request.parameters.choice("shape", kShapes);
  const Shape shape = named ? static_cast<Shape>(*named) : usual;
  return shape == Shape::Wide && requested_format(request) == FormatName::Line ? Shape::Rows : shape;
}

KeyOrder requested_order(const Parameters& parameters, KeyOrder usual) {
  const auto named = parameters.choice("order", kOrders);
  return named ? static_cast<KeyOrder>(*named) : usual;
}

CsvStyle requested_csv_style(const QueryRequest& request) {
  const auto [separator, decimal] = CsvMarks::from(request.parameters);
  if ((separator || decimal) && requested_format(request) != FormatName::Csv) {
    fail(Fault::Invalid, "{} is for CSV; add format=csv", separator ? "separator" : "decimal");
  }
  if (separator == ' ') fail(Fault::Invalid, "spaces would hide the empty cells; use separator=tab");
  return {separator.value_or(decimal == ',' ? ';' : ','), decimal.value_or('.')};
}

TimeStyle requested_times(const Parameters& parameters, const Selectors& selectors) {
  return {parsed(parameters, "epoch", parse_precision).value_or(std::nullopt), selectors.clock.zone};
}

}  // namespace weft
