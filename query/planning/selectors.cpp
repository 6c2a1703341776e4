#include "query/planning/selectors.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "query/planning/column_order.hpp"
#include "query/planning/derived_view.hpp"
#include "store/model/ascii.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

constexpr std::string_view kWholeFamily = ":*";

/// Throws unless `name` is among those that `names_in` gives for some table.
template <typename NamesIn>
void check_name(Views views, std::string_view parameter, std::string_view kind, std::string_view name,
                NamesIn names_in) {
  std::set<std::string> known;
  for (const TableView* view : views) {
    std::vector<std::string> names = names_in(*view);
    if (std::ranges::find(names, name) != names.end()) return;
    known.insert(std::move_iterator(names.begin()), std::move_iterator(names.end()));
  }
  fail(Fault::Invalid, "{}: {} {} {}{}", parameter, views.size() == 1 ? "the table has no" : "no table has the", kind,
       in_quotes(name), suggestion(name, std::vector<std::string_view>(known.begin(), known.end())));
}

void check_family(Views views, const SensorSelector& sensors, std::string_view family) {
  // The selected sensors nearly always have it, and are fewer to look at.
  for (const TableView* view : views) {
    for (const ColumnId column : view->columns_of(view->sensors(sensors))) {
      if (family_of(view->column_name(column)) == family) return;
    }
  }
  check_name(views, "column", "family", family, [](const TableView& view) {
    std::vector<std::string> families;
    for (const auto& declared : view.settings().families) families.push_back(declared.first);
    for (const ColumnId column : view.columns()) families.emplace_back(family_of(view.column_name(column)));
    return families;
  });
}

/// The stored columns in the table's order, and then the derived ones in theirs.
std::vector<ColumnId> columns_in_order(const TableView& view, std::span<const SensorId> sensors) {
  const std::vector<ColumnId> columns = view.columns_of(sensors);
  const auto derived = std::ranges::find_if(columns, is_derived);
  std::vector<ColumnId> sorted = sorted_columns(view, {columns.begin(), derived});
  sorted.insert(sorted.end(), derived, columns.end());
  return sorted;
}

bool in_slice(const Selectors& selectors, const TableSettings& settings, std::string_view column) {
  return !(selectors.column_from && column_precedes(settings, column, *selectors.column_from)) &&
         !(selectors.column_to && column_precedes(settings, *selectors.column_to, column));
}

std::vector<ColumnId> select_columns(const Selectors& selectors, const TableView& view,
                                     std::span<const SensorId> sensors) {
  std::vector<ColumnId> present;
  if (selectors.columns.empty() || std::ranges::any_of(selectors.columns, [](const std::string& name) {
        return family_in_pattern(name).has_value();
      })) {
    present = columns_in_order(view, sensors);
  }
  std::vector<ColumnId> chosen;
  std::set<ColumnId> seen;
  const auto choose = [&](ColumnId column) {
    if (seen.insert(column).second && in_slice(selectors, view.settings(), view.column_name(column)))
      chosen.push_back(column);
  };
  if (selectors.columns.empty()) std::ranges::for_each(present, choose);
  for (const std::string& name : selectors.columns) {
    if (const auto family = family_in_pattern(name)) {
      const auto is_in_family = [&](ColumnId column) { return family_of(view.column_name(column)) == *family; };
      std::ranges::for_each(present | std::views::filter(is_in_family), choose);
    } else if (const std::optional<ColumnId> column = view.find_column(name)) {
      choose(*column);
    }
  }
  return chosen;
}

}  // namespace

std::optional<std::string_view> family_in_pattern(std::string_view column) {
  if (!column.ends_with(kWholeFamily) || column.find(':') != column.size() - kWholeFamily.size()) return std::nullopt;
  return column.substr(0, column.size() - kWholeFamily.size());
}

void Selectors::check_names(Views views) const {
  for (const Attribute& attribute : sensors.attributes) check_attribute(views, "tag", attribute.name);
  for (const std::string& name : std::set(columns.begin(), columns.end())) {
    if (const auto family = family_in_pattern(name)) {
      check_family(views, sensors, *family);
    } else {
      check_column(views, "column", name);
    }
  }
  for (const Condition& condition : conditions) check_column(views, "filter", condition.column);
}

Plan Selectors::select(const TableView& view) const {
  Plan plan{.selection = {view.sensors(sensors), {}, times}};
  if (!words.empty()) std::erase_if(plan.selection.sensors, [&](SensorId id) { return !finds(view.sensor_name(id)); });

  std::vector<ColumnId>& read = plan.selection.columns;
  read = select_columns(*this, view, plan.selection.sensors);
  plan.shown_columns = read.size();
  for (const Condition& condition : conditions) {
    const std::optional<ColumnId> column = view.find_column(condition.column);
    if (!column) return {.selection = {.times = times}};
    Filter& filter = plan.filters.emplace_back(condition.filter);
    filter.column = std::ranges::find(read, *column) - read.begin();
    if (filter.column == read.size()) read.push_back(*column);
  }
  return plan;
}

bool Selectors::includes_column(const TableSettings& settings, std::string_view column) const {
  const auto names = [&](const std::string& name) {
    return name == column || family_in_pattern(name) == family_of(column);
  };
  return (columns.empty() || std::ranges::any_of(columns, names)) && in_slice(*this, settings, column);
}

bool Selectors::finds(std::string_view sensor) const {
  return std::ranges::all_of(words, [&](const std::string& word) {
    return !std::ranges::search(sensor, word, {}, to_lower, to_lower).empty();
  });
}

void check_column(Views views, std::string_view parameter, std::string_view name) {
  if (std::ranges::any_of(views, [&](const TableView* view) { return view->find_column(name).has_value(); })) return;
  check_name(views, parameter, "column", name, [](const TableView& view) {
    std::vector<std::string> names;
    for (const ColumnId column : view.columns()) names.emplace_back(view.column_name(column));
    return names;
  });
}

void check_attribute(Views views, std::string_view parameter, std::string_view attribute) {
  check_name(views, parameter, "attribute", attribute, [](const TableView& view) { return view.attribute_names(); });
}

}  // namespace weft
