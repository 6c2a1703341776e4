#pragma once

#include <utility>

#include "store/table_view.hpp"

namespace weft {

/// A view that is the same as another, except in what a subclass overrides.
class ForwardingView : public TableView {
 public:
  explicit ForwardingView(std::shared_ptr<const TableView> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const TableSettings& settings() const override { return inner_->settings(); }
  [[nodiscard]] const Units& units() const override { return inner_->units(); }
  [[nodiscard]] std::vector<SensorId> sensors(const SensorSelector& selector) const override {
    return inner_->sensors(selector);
  }
  [[nodiscard]] std::string_view sensor_name(SensorId sensor) const override { return inner_->sensor_name(sensor); }
  [[nodiscard]] std::vector<Attribute> attributes(SensorId sensor) const override { return inner_->attributes(sensor); }
  [[nodiscard]] std::vector<std::string> attribute_names() const override { return inner_->attribute_names(); }
  [[nodiscard]] std::vector<ColumnId> columns_of(std::span<const SensorId> sensors) const override {
    return inner_->columns_of(sensors);
  }
  [[nodiscard]] std::string_view column_name(ColumnId column) const override { return inner_->column_name(column); }
  [[nodiscard]] std::optional<ColumnId> find_column(std::string_view name) const override {
    return inner_->find_column(name);
  }
  [[nodiscard]] std::unique_ptr<Scan> scan(ScanRequest request) const override {
    return inner_->scan(std::move(request));
  }
  [[nodiscard]] Chunk edge(const EdgeRequest& request) const override { return inner_->edge(request); }
  [[nodiscard]] const SummaryView* summaries() const override { return inner_->summaries(); }

 protected:
  [[nodiscard]] const TableView& inner() const { return *inner_; }

 private:
  std::shared_ptr<const TableView> inner_;
};

}  // namespace weft
