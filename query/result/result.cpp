#include "query/result/result.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace weft {
namespace {

constexpr std::array<std::string_view, 2> kTables{name_of(KeyOrder::BySensor), name_of(KeyOrder::ByTime)};

/// A name is held as it is, escaped, and in the text of a header or a row.
size_t held_bytes(std::string_view name) { return sizeof(std::string) * 2 + name.size() * 3; }

}  // namespace

Result::Result(Store& store, const QueryRequest& request, Paging page, Shape shape)
    : paging(std::move(page)),
      selectors(request, paging.now()),
      format(requested_format(request)),
      explains(request.parameters.flag("explain")),
      heading{selectors.table.table, shape, {}, requested_times(request.parameters, selectors)},
      resources(request.resources),
      view(store.read(selectors.table)),
      plan(selectors.select(*view)),
      names_(*resources.memory) {
  resources.now = paging.now();
  heading.csv = requested_csv_style(request);
  if (const auto via = request.parameters.choice("via", kTables)) plan.via = static_cast<KeyOrder>(*via);
  for (uint32_t column = 0; column < plan.shown_columns; ++column) {
    heading.columns.emplace_back(view->column_name(plan.selection.columns[column]));
  }
}

void Result::check_width(size_t columns) const {
  if (columns <= resources.limits.output_columns) return;
  fail(Fault::TooLarge, "the result would have more than {} columns; select fewer sensors, columns or aggregates",
       resources.limits.output_columns);
}

void Result::settle_columns() {
  if (heading.shape == Shape::Wide) widen();
  check_width(heading.columns.size());
  size_t bytes = plan.selection.sensors.size() * sizeof(SensorId);
  for (const std::string& name : heading.columns) bytes += held_bytes(name);
  for (const std::string& name : groups) bytes += sizeof(std::string) + name.size();
  names_.resize(bytes, "select fewer sensors or columns");
}

/// A sensor's column is left out if it was never sent, unless both were asked for by name.
void Result::widen() {
  std::vector<std::vector<SensorId>> members(groups.size());
  for (size_t sensor = 0; !groups.empty() && sensor < plan.selection.sensors.size(); ++sensor) {
    members[plan.aggregation->groups[sensor]].push_back(plan.selection.sensors[sensor]);
  }
  std::vector<std::pair<ColumnId, uint32_t>> by_source;
  std::vector<uint32_t> always;
  for (uint32_t column = 0; column < heading.columns.size(); ++column) {
    const ColumnId source = plan.selection.columns[plan.source_of(column)];
    const bool named = std::ranges::find(selectors.columns, view->column_name(source)) != selectors.columns.end();
    if (named && !selectors.sensors.ids.empty()) {
      always.push_back(column);
    } else {
      by_source.emplace_back(source, column);
    }
  }
  std::ranges::sort(by_source);

  std::vector<std::string> names;
  size_t bytes = 0;
  for (uint32_t group = 0; group < group_count(); ++group) {
    std::vector<uint32_t> columns = always;
    for (const ColumnId sent :
         view->columns_of(groups.empty() ? std::span(&plan.selection.sensors[group], 1) : std::span(members[group]))) {
      for (const auto& made : std::ranges::equal_range(by_source, sent, {}, [](auto each) { return each.first; })) {
        columns.push_back(made.second);
      }
    }
    std::ranges::sort(columns);
    for (const uint32_t column : columns) {
      std::string& name = names.emplace_back(group_name(group));
      if (heading.columns.size() > 1) name.append("/").append(heading.columns[column]);
      if (name == "time") name = canonical_column(name);
      bytes += held_bytes(name);
    }
    check_width(names.size());
    names_.resize(bytes, "select fewer sensors or columns, or use shape=narrow");
    wide_.columns.insert(wide_.columns.end(), columns.begin(), columns.end());
    wide_.first.push_back(wide_.columns.size());
  }
  heading.columns = std::move(names);
}

void Result::lay_out(Chunk chunk, KeyOrder order, Sheet& sheet) const {
  sheet.lay_out(std::move(chunk), order);
  if (heading.shape == Shape::Narrow) sheet.narrow();
  if (heading.shape == Shape::Wide) sheet.widen(wide_);
}

uint32_t Result::groups_before(std::string_view name) const {
  const auto all = std::views::iota(uint32_t{0}, static_cast<uint32_t>(group_count()));
  return std::ranges::partition_point(all, [&](uint32_t group) { return group_name(group) < name; }) - all.begin();
}

std::optional<uint32_t> Result::cursor_column() const {
  const auto found = std::ranges::find(heading.columns, paging.start()->column);
  if (heading.shape != Shape::Narrow || found == heading.columns.end()) return std::nullopt;
  return found - heading.columns.begin();
}

}  // namespace weft
