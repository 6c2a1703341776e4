#include "query/influxql/rows/bound_select.hpp"
#include "query/influxql/statements.hpp"

namespace weft::influxql {
namespace {

class Selected final : public Results {
 public:
  Selected(const Statement& statement, const Database& database)
      : resources_(database.resources), plan_memory_(*resources_.memory) {
    const auto read = [&](const Statement& each) { return measurements_of(database, each, UnnamedPolicy::Default); };
    plan_ = plan_select(statement, {resources_, charge_to(plan_memory_, "name the fields"), read});
    heading_.columns = plan_.columns;
    for (const std::string& key : plan_.grouping) heading_.tags.push_back({key, ""});
  }

  const SeriesHeading* next_series() override {
    while (!select_ || next_group_ == select_->groups().size()) {
      rows_.reset();
      if (names_begun_ == plan_.names.size()) return nullptr;
      const size_t name = plan_.descending ? plan_.names.size() - ++names_begun_ : names_begun_++;
      rows_ = select_.emplace(plan_, name, std::vector<std::string>(), resources_).rows({});
      heading_.name = plan_.names[name];
      next_group_ = 0;
    }
    for (size_t key = 0; key < heading_.tags.size(); ++key) {
      heading_.tags[key].value = select_->groups().tag(next_group_, key);
    }
    rows_->start(next_group_++);
    return &heading_;
  }

  const Rows* next_rows() override { return rows_->next(); }

 private:
  Resources resources_;
  Reservation plan_memory_;
  SelectPlan plan_;
  size_t names_begun_ = 0;
  std::optional<BoundSelect> select_;
  std::unique_ptr<SelectRows> rows_;
  size_t next_group_ = 0;
  SeriesHeading heading_;
};

}  // namespace

std::unique_ptr<Results> run_select(const Statement& statement, const Database& database) {
  return std::make_unique<Selected>(statement, database);
}

}  // namespace weft::influxql
