#include "query/request/presentation.hpp"

#include <array>
#include <ranges>

#include "columnar/media_types.hpp"
#include "query/output/columnar/columnar_sink.hpp"
#include "query/output/text_sink.hpp"
#include "query/request/parameter_values.hpp"
#include "store/model/csv_marks.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

constexpr std::array<std::string_view, 6> kFormats{"json", "ndjson", "csv", "line", "arrow", "parquet"};
constexpr std::array<std::string_view, 6> kMediaTypes{"application/json",        "ndjson", "text/csv", "text/plain",
                                                      columnar::kArrowMediaType, "parquet"};
constexpr std::array<std::string_view, 3> kShapes{"rows", "narrow", "wide"};
constexpr size_t kSinksPerPool = 16;

double quality_of(std::string_view media_range) {
  const size_t at = media_range.find("q=");
  if (at == std::string_view::npos) return 1;
  const std::string_view rest = media_range.substr(at + 2);
  const Value quality = number_in(rest.substr(0, rest.find_first_of("; ")));
  return quality.is_null() ? 0 : quality.to_double();
}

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

/// With a decimal comma, cells are parted by semicolons unless `separator` says otherwise.
CsvStyle requested_csv_style(const Parameters& parameters, FormatName format) {
  const auto [separator, decimal] = CsvMarks::from(parameters);
  if ((separator || decimal) && format != FormatName::Csv) {
    fail(Fault::Invalid, "{} is for CSV; add format=csv", separator ? "separator" : "decimal");
  }
  if (separator == ' ') fail(Fault::Invalid, "spaces would hide the empty cells; use separator=tab");
  return {separator.value_or(decimal == ',' ? ';' : ','), decimal.value_or('.')};
}

}  // namespace

Presentation requested_presentation(const QueryRequest& request, const cctz::time_zone& zone) {
  const Parameters& parameters = request.parameters;
  const FormatName format = requested_format(request);
  return {
      format, {requested_times(parameters, zone), requested_csv_style(parameters, format)}, parameters.flag("explain")};
}

Shape requested_shape(const QueryRequest& request, Shape usual) {
  const auto named = request.parameters.choice("shape", kShapes);
  const Shape shape = named ? static_cast<Shape>(*named) : usual;
  return shape == Shape::Wide && requested_format(request) == FormatName::Line ? Shape::Rows : shape;
}

TimeStyle requested_times(const Parameters& parameters, const cctz::time_zone& zone) {
  return {parsed(parameters, "epoch", parse_precision).value_or(std::nullopt), zone};
}

std::unique_ptr<Sink> make_sink(const Presentation& presentation, const Heading& heading, const Resources& resources) {
  const TimeStyle& times = presentation.style.times;
  if (presentation.format == FormatName::Arrow) return arrow_sink(heading, times, *resources.memory);
  if (presentation.format == FormatName::Parquet) return parquet_sink(heading, times, *resources.memory);
  constexpr std::array kTextFormats{json_format, ndjson_format, csv_format, line_format};
  return text_sink(kTextFormats.at(static_cast<size_t>(presentation.format)), heading, presentation.style,
                   resources.memory->capacity_bytes() / kSinksPerPool);
}

}  // namespace weft
