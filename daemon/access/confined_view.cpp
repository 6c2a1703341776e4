#include "daemon/access/confined_view.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <set>

#include "store/forwarding_view.hpp"
#include "store/summary_view.hpp"

namespace weft {
namespace {

/// Narrows a selector to the sensors that have `tags`. False if it can match none of them.
bool narrow(SensorSelector& selector, std::span<const Attribute> tags) {
  const auto has_name = [](std::span<const Attribute> among, const Attribute& attribute) {
    return std::ranges::count(among, attribute.name, &Attribute::name) > 0;
  };
  const std::vector<Attribute> asked = std::exchange(selector.attributes, {});
  std::ranges::copy_if(asked, std::back_inserter(selector.attributes), [&](const Attribute& attribute) {
    return !has_name(tags, attribute) || std::ranges::count(tags, attribute) > 0;
  });
  std::ranges::copy_if(tags, std::back_inserter(selector.attributes),
                       [&](const Attribute& tag) { return !has_name(asked, tag); });
  return std::ranges::all_of(tags, [&](const Attribute& tag) { return has_name(selector.attributes, tag); });
}

/// Every way into a table's cells starts from `sensors`, so narrowing that narrows them all. Only the table of its
/// summaries lists sensors of its own.
class ConfinedView : public ForwardingView, private SummaryView {
 public:
  ConfinedView(std::shared_ptr<const TableView> view, Grant grant)
      : ForwardingView(std::move(view)), grant_(std::move(grant)) {}

  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const final {
    SensorSelector narrowed = selector;
    if (!narrow(narrowed, grant_.tags())) return {};
    const std::span<const std::string> prefixes = grant_.prefixes();
    if (prefixes.size() == 1 && prefixes[0].starts_with(narrowed.prefix)) narrowed.prefix = prefixes[0];
    std::vector<SensorId> sensors = inner().sensors(narrowed);
    std::erase_if(sensors, [&](SensorId sensor) { return !grant_.reaches_id(sensor_name(sensor)); });
    return sensors;
  }

  [[nodiscard]] const SummaryView* summaries() const final { return inner().summaries() != nullptr ? this : nullptr; }

 private:
  [[nodiscard]] bool may_have_any(const SummaryRequest& request) const final {
    return inner().summaries()->may_have_any(request);
  }
  bool read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const final {
    return inner().summaries()->read(request, sink, cost);
  }
  [[nodiscard]] TimeRange lasting_times(const Selection& selection, const std::stop_token& stop) const final {
    return inner().summaries()->lasting_times(selection, stop);
  }
  [[nodiscard]] Chunk meter_levels(const Selection& selection, const std::stop_token& stop) const final {
    return inner().summaries()->meter_levels(selection, stop);
  }
  [[nodiscard]] std::unique_ptr<TableView> as_table() const final;

  Grant grant_;
};

class TenantView final : public ConfinedView {
 public:
  TenantView(std::shared_ptr<const TableView> view, Grant grant)
      : ConfinedView(std::move(view), std::move(grant)),
        sensors_(sensors({})),
        columns_(columns_of(sensors_)),
        settings_(inner().settings()) {
    std::set<std::string_view> families;
    for (const ColumnId column : columns_) {
      families.insert(family_of(column_name(column)));
      if (const auto unit = inner().units().find(column_name(column)); unit != inner().units().end())
        units_.insert(*unit);
    }
    std::erase_if(settings_.families, [&](const auto& family) { return !families.contains(family.first); });
    settings_.deleted_cells = 0;
  }

  [[nodiscard]] bool is_empty() const { return sensors_.empty(); }
  [[nodiscard]] const TableSettings& settings() const override { return settings_; }
  [[nodiscard]] const Units& units() const override { return units_; }

  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const override {
    const std::optional<ColumnId> column = inner().find_column(name);
    return column && std::ranges::binary_search(columns_, *column) ? column : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> attribute_names() const override {
    std::call_once(has_attribute_names_, [this] {
      for (const SensorId sensor : sensors_) {
        for (Attribute& attribute : attributes(sensor)) attribute_names_.insert(std::move(attribute.name));
      }
    });
    return {attribute_names_.begin(), attribute_names_.end()};
  }

 private:
  std::vector<SensorId> sensors_;
  std::vector<ColumnId> columns_;
  TableSettings settings_;
  Units units_;
  mutable std::once_flag has_attribute_names_;
  mutable std::set<std::string> attribute_names_;
};

std::unique_ptr<TableView> ConfinedView::as_table() const {
  std::shared_ptr<const TableView> table = inner().summaries()->as_table();
  if (grant_.is_tenant()) return std::make_unique<TenantView>(std::move(table), grant_);
  return std::make_unique<ConfinedView>(std::move(table), grant_);
}

}  // namespace

std::shared_ptr<const TableView> confined_view(std::shared_ptr<const TableView> view, const Grant& grant) {
  if (grant.reaches_every_sensor()) return view;
  if (!grant.is_tenant()) return std::make_shared<ConfinedView>(std::move(view), grant);
  const auto own = std::make_shared<TenantView>(std::move(view), grant);
  return own->is_empty() ? nullptr : own;
}

}  // namespace weft
