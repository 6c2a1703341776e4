#pragma once

#include <functional>
#include <utility>

#include "store/summary_view.hpp"

namespace weft {

/// Another view's summaries, for a view that changes or leaves out the cells that are not numbers.
class EditedSummaries final : public SummaryView {
 public:
  /// Changes a summary of the selection, and returns false to leave it out.
  using Edit = std::function<bool(const Selection&, SeriesSummary&)>;

  EditedSummaries(const SummaryView& inner, Edit edit) : inner_(inner), edit_(std::move(edit)) {}

  bool read(const SummaryRequest& request, SummarySink& sink, ScanCost& cost) const override {
    SummaryRequest edited = request;
    edited.needs_numbers = request.parts.ends;  // No edit can find the number next to an end that is text.
    EditingSink editing(edit_, request.selection, sink);
    return inner_.read(edited, editing, cost);
  }

  [[nodiscard]] bool may_have_any(const SummaryRequest& request) const override {
    return request.filters.empty() && inner_.may_have_any(request);  // They would test the cells as stored.
  }
  [[nodiscard]] TimeRange lasting_times(const Selection& selection, const std::stop_token& stop) const override {
    return inner_.lasting_times(selection, stop);
  }
  [[nodiscard]] Chunk meter_levels(const Selection& selection, const std::stop_token& stop) const override {
    return inner_.meter_levels(selection, stop);
  }
  [[nodiscard]] std::unique_ptr<TableView> as_table() const override { return inner_.as_table(); }

 private:
  class EditingSink final : public SummarySink {
   public:
    EditingSink(const Edit& edit, const Selection& selection, SummarySink& next)
        : edit_(edit), selection_(selection), next_(next) {}

    bool add(SeriesSummary& summary) override { return !edit_(selection_, summary) || next_.add(summary); }
    bool add_readings(const std::vector<uint32_t>& sensors, TimeRange times) override {
      return next_.add_readings(sensors, times);
    }

   private:
    const Edit& edit_;
    const Selection& selection_;
    SummarySink& next_;
  };

  const SummaryView& inner_;
  Edit edit_;
};

}  // namespace weft
