#include "ingest/annotated/schema.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "ingest/key_rules.hpp"
#include "ingest/parser.hpp"
#include "ingest/text/number.hpp"
#include "ingest/text/text.hpp"
#include "store/model/error.hpp"
#include "store/model/time_grammar.hpp"

namespace weft {
namespace {

using Type = AnnotatedColumn::Type;

constexpr size_t kMostConstants = 1000;
constexpr size_t kMostLeadingBytes = 16 * kKiB;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Takes from `text` what comes before `mark`, and the mark.
std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view part = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

bool is_annotated_header(std::string_view line) {
  if (line.starts_with(",result,table,")) return holds(line, ",_field") && holds(line, ",_value");
  const bool is_shorthand = holds(line, "|measurement") || holds(line, "|dateTime");
  return is_shorthand && line.find_first_of(",;") != std::string_view::npos;
}

cctz::time_zone zone_named(std::string_view name) {
  const bool is_offset =
      name.size() == 5 && (name[0] == '+' || name[0] == '-') && std::ranges::all_of(name.substr(1), is_digit);
  if (!is_offset) return parse_zone(name);
  const auto pair = [&](size_t at) { return (name[at] - '0') * 10 + (name[at + 1] - '0'); };
  return cctz::fixed_time_zone(std::chrono::minutes(pair(1) * 60 + pair(3)) * (name[0] == '-' ? -1 : 1));
}

void check_time_layout(const AnnotatedColumn& time, const WriteOptions& options) {
  const std::string_view layout = time.format;
  if (layout.empty() || layout == "number" || layout.starts_with("RFC3339") || layout.starts_with("2006-01-02")) return;
  if (!options.time_format.empty()) return;
  fail(Fault::Invalid, "the layout in {} is Go's, which Weft does not read; spell it with time_format",
       Quoted{time.datatype});
}

/// Flux's own columns, which are not part of a point.
bool is_bookkeeping(const AnnotatedColumn& column, CsvCells header) {
  return column.label == "_start" || column.label == "_stop" || (column.place < 3 && is_flux_header(header));
}

/// Takes the last column that `test` holds for.
std::optional<AnnotatedColumn> take_column(std::vector<AnnotatedColumn>& columns, auto test) {
  const auto found = std::find_if(columns.rbegin(), columns.rend(), test);
  if (found == columns.rend()) return std::nullopt;
  AnnotatedColumn column = std::move(*found);
  columns.erase(std::next(found).base());
  return column;
}

auto labelled(std::string_view label) {
  return [label](const AnnotatedColumn& column) { return column.label == label; };
}

auto typed(Type type) {
  return [type](const AnnotatedColumn& column) { return column.type == type; };
}

void add_tags_and_fields(std::vector<AnnotatedColumn> columns, const WriteOptions& options, AnnotatedSchema& schema) {
  std::set<std::pair<bool, std::string>> seen;
  for (AnnotatedColumn& column : columns) {
    if (column.label.empty()) continue;
    // Beside `_field`, text is a tag even where a query has taken it out of the group.
    const bool is_text = column.type == Type::String || column.type == Type::Unstated;
    const bool is_tag = column.type == Type::Tag || column.is_grouped || (schema.field_name && is_text);
    if (!seen.emplace(is_tag, column.label).second) {
      fail(Fault::Invalid, "the header has {} twice", Quoted{column.label});
    }
    if (is_tag) {
      schema.tags.push_back(std::move(column));
    } else if (const auto name = column_of(column.label == "_value" ? options.column : column.label, options.keys)) {
      column.label = std::string(*name);
      schema.fields.push_back(std::move(column));
    }
  }
  if (schema.fields.empty() && !schema.field_name) fail(Fault::Invalid, "the table has no column of values");
}

}  // namespace

std::string_view annotation_at(std::string_view line) {
  for (const std::string_view name : {"#datatype", "#group", "#default", "#constant", "#timezone", "#concat"}) {
    if (line.starts_with(name) && line.find_first_of(" ,;\t", name.size()) == name.size()) return name;
  }
  return {};
}

bool is_flux_header(CsvCells cells) {
  if (cells.size() < 3 || !cells[0].empty()) return false;
  return (cells[1] == "result" && cells[2] == "table") || (cells[1] == "error" && cells[2] == "reference");
}

bool is_annotated_csv(std::string_view text, const WriteOptions& options) {
  const KeyOptions& keys = options.keys;
  if (!keys.sensor.empty() || !keys.time.empty() || !keys.column.empty() || !keys.value.empty()) return false;
  if (options.csv.wide || options.csv.header_line) return false;
  for (text = text.substr(0, kMostLeadingBytes); !text.empty();) {
    const std::string_view line = trimmed(take_until(text, '\n'));
    // The others could be a logger's comments, and never stand alone.
    if (annotation_at(line) == "#datatype" || line.starts_with("#group,true") || line.starts_with("#group,false") ||
        line.starts_with("#constant measurement,") || line.starts_with("#constant,measurement,")) {
      return true;
    }
    if (!line.empty() && line[0] != '#' && !line.starts_with("sep=")) return is_annotated_header(line);
  }
  return false;
}

void Annotations::add(std::string_view name, CsvCells cells) {
  if (name == "#concat") fail(Fault::Invalid, "Weft does not follow #concat; put the joined text in a column");
  if (name == "#constant" || name == "#timezone") {
    if (!cells.empty() && cells[0].empty()) cells = cells.subspan(1);
    if (cells.empty()) fail(Fault::Invalid, "{} has no value", name);
    if (name == "#constant") return add_constant(cells);
    zone_ = zone_named(cells[0]);
    return;
  }
  if (columns_.size() < cells.size()) columns_.resize(cells.size());
  for (size_t place = 0; place < cells.size(); ++place) {
    if (name == "#datatype") columns_[place].set_datatype(cells[place]);
    if (name == "#group") columns_[place].is_grouped = lower_case(cells[place]) == "true";
    if (name == "#default") columns_[place].default_text = cells[place];
  }
}

void Annotations::add_constant(CsvCells cells) {
  if (constants_.size() == kMostConstants) fail(Fault::Invalid, "a table may have {} constants", kMostConstants);
  AnnotatedColumn& column = constants_.emplace_back();
  column.set_datatype(cells[0]);
  const bool needs_label = column.type != Type::Measurement && column.type != Type::DateTime;
  if (cells.size() < (needs_label ? 3 : 2)) fail(Fault::Invalid, "#constant takes a datatype, a label and a value");
  if (needs_label) column.label = cells[1];
  column.default_text = cells.back();
}

std::vector<AnnotatedColumn> Annotations::columns_under(CsvCells header) const {
  std::vector<AnnotatedColumn> columns = columns_;
  columns.resize(header.size());
  for (size_t place = 0; place < header.size(); ++place) {
    AnnotatedColumn& column = columns[place];
    std::string_view rest = header[place];
    column.place = place;
    const bool may_be_shorthand = column.type == Type::Unstated && !is_flux_header(header);
    column.label = may_be_shorthand ? take_until(rest, '|') : std::exchange(rest, {});
    if (!rest.empty()) column.set_datatype(take_until(rest, '|'));
    if (!rest.empty()) column.default_text = rest;
  }
  std::erase_if(columns, [&](const auto& one) { return one.type == Type::Ignored || is_bookkeeping(one, header); });
  columns.insert(columns.end(), constants_.begin(), constants_.end());
  return columns;
}

AnnotatedSchema Annotations::schema_under(CsvCells header, const WriteOptions& options) const {
  AnnotatedSchema schema{.width = header.size(), .is_error = is_flux_header(header) && header[1] == "error"};
  if (schema.is_error) return schema;
  schema.zone = options.zone_is_given ? options.zone : zone_.value_or(options.zone);
  std::vector<AnnotatedColumn> columns = columns_under(header);

  schema.measurement = take_column(columns, typed(Type::Measurement));
  if (!schema.measurement) schema.measurement = take_column(columns, labelled("_measurement"));
  schema.time = take_column(columns, labelled("_time"));
  if (!schema.time) schema.time = take_column(columns, typed(Type::DateTime));
  if (!schema.time) {
    fail(Fault::Invalid, "the table has no time: no column is called _time, or has the datatype dateTime");
  }
  check_time_layout(*schema.time, options);
  if (std::ranges::any_of(columns, labelled("_field")) && std::ranges::any_of(columns, labelled("_value"))) {
    schema.field_name = take_column(columns, labelled("_field"));
    schema.field_value = take_column(columns, labelled("_value"));
  }
  add_tags_and_fields(std::move(columns), options, schema);
  return schema;
}

}  // namespace weft
