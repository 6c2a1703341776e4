#include "daemon/forward/labels_message.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace weft::forward {
namespace {

constexpr size_t kMostChangesInList = 64;

/// Appends `change` to the last list, or to a new one that is like `empty`.
void add_change(AttributeChange change, const Labels& empty, std::vector<Labels>& lists) {
  if (lists.empty() || lists.back().kind != empty.kind || lists.back().changes.size() == kMostChangesInList) {
    lists.push_back(empty);
  }
  lists.back().changes.push_back(std::move(change));
}

}  // namespace

std::vector<Attribute> attributes_set_by_hand(const TableView& view, SensorId sensor) {
  std::vector<Attribute> by_hand;
  std::ranges::set_difference(view.attributes(sensor), attributes_in(view.sensor_name(sensor)),
                              std::back_inserter(by_hand));
  return by_hand;
}

std::vector<Labels> attribute_labels(const std::string& table, const TableView& view, const std::string& sensor,
                                     const std::set<std::string>& names) {
  const std::vector<SensorId> found = view.sensors({.ids = {sensor}});
  if (found.empty()) return {};
  const std::vector<Attribute> by_hand = attributes_set_by_hand(view, found.front());
  std::vector<Labels> lists;
  for (const std::string& name : names) {
    const auto set = std::ranges::find(by_hand, name, &Attribute::name);
    add_change({name, set == by_hand.end() ? std::nullopt : std::optional(set->value)},
               {Labels::Kind::Attributes, table, sensor}, lists);
  }
  return lists;
}

std::vector<Labels> unit_labels(const std::string& table, const Units& units, const UnitsBacklog& owed) {
  std::vector<Labels> lists;
  for (const std::string& column : owed.set_by_hand) {
    const auto unit = units.find(column);
    add_change({column, unit == units.end() ? std::nullopt : std::optional(unit->second)},
               {Labels::Kind::SetUnits, table}, lists);
  }
  for (const auto& [column, unit] : units) {
    if (!owed.set_by_hand.contains(column)) add_change({column, unit}, {Labels::Kind::FillUnits, table}, lists);
  }
  return lists;
}

void write_labels(const Labels& labels, ByteWriter& out) {
  out.fixed(labels.kind);
  out.text(labels.table);
  out.text(labels.sensor);
  out.varint(labels.changes.size());
  for (const AttributeChange& change : labels.changes) {
    out.text(change.name);
    out.text(change.value.value_or(""));
  }
}

Labels read_labels(ByteReader& in) {
  const auto kind = static_cast<Labels::Kind>(in.varint_up_to(static_cast<uint64_t>(Labels::Kind::SetUnits)));
  Labels labels{kind, std::string(in.text()), std::string(in.text())};
  labels.changes.resize(in.varint_up_to(kMostChangesInList));
  for (AttributeChange& change : labels.changes) {
    change.name = in.text();
    if (const std::string_view value = in.text(); !value.empty()) change.value = value;
  }
  return labels;
}

}  // namespace weft::forward
