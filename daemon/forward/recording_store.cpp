#include "daemon/forward/recording_store.hpp"

#include <utility>

#include "daemon/forward/labels_message.hpp"

namespace weft::forward {
namespace {

class RecordingStore final : public Store {
 public:
  RecordingStore(Store& store, Journal& journal, Via via) : store_(store), journal_(journal), via_(std::move(via)) {}

  void write(const Batch& batch, WriteCompletion done) override { journal_.write(batch, via_, std::move(done)); }

  void set_units(const TableName& table, const Units& changes, UnitSource source) override {
    Backlog owed;
    UnitsBacklog& units = owed.units(owed.tables[{via_, table}], system_time());
    if (source == UnitSource::Setting) {
      for (const auto& [column, unit] : changes) units.set_by_hand.insert(column);
    }
    Journal::Change change(journal_);
    change.announce(owed);
    store_.set_units(table, changes, source);
  }

  void edit_attributes(const TableName& table, const ChooseEdits& choose) override {
    Journal::Change change(journal_);
    store_.edit_attributes(table, [&](const TableView& view) {
      std::vector<AttributeEdit> edits = choose(view);
      change.announce(owed_for(table, edits));
      return edits;
    });
  }

  uint64_t rename(const TableName& table, const ChooseRenaming& choose, bool dry_run) override {
    if (dry_run) return store_.rename(table, choose, dry_run);
    Journal::Change change(journal_);
    const auto choose_and_announce = [&](const TableView& view) {
      Renaming renaming = choose(view);
      change.announce(owed_for(table, view, renaming));
      return renaming;
    };
    return store_.rename(table, choose_and_announce, dry_run);
  }

  std::vector<Attribute> attributes_of(const TableName& table, std::string_view sensor) override {
    return store_.attributes_of(table, sensor);
  }
  std::shared_ptr<const TableView> read(const TableName& table) override { return store_.read(table); }
  uint64_t erase(const TableName& table, const std::function<Deletion(const TableView&)>& choose,
                 bool dry_run) override {
    return store_.erase(table, choose, dry_run);
  }
  std::vector<std::string> namespaces() override { return store_.namespaces(); }
  std::vector<TableSummary> tables(const std::string& space) override { return store_.tables(space); }
  void create_namespace(const std::string& space) override { store_.create_namespace(space); }
  void drop_namespace(const std::string& space) override { store_.drop_namespace(space); }
  void drop_table(const TableName& table) override { store_.drop_table(table); }
  uint64_t configure(const TableName& table, const std::function<void(TableSettings&)>& change,
                     IfDestructive if_destructive) override {
    return store_.configure(table, change, if_destructive);
  }
  void write_summaries(const Batch& summaries) override { store_.write_summaries(summaries); }
  void flush() override { store_.flush(); }
  void compact() override { store_.compact(); }
  std::shared_ptr<PinnedFiles> pin_files() override { return store_.pin_files(); }
  std::vector<std::string> problems() override { return store_.problems(); }
  std::vector<StoreMetric> metrics() override { return store_.metrics(); }

 private:
  [[nodiscard]] Backlog owed_for(const TableName& name, const std::vector<AttributeEdit>& edits) const {
    Backlog owed;
    TableBacklog& table = owed.tables[{via_, name}];
    const Time now = system_time();
    for (const AttributeEdit& edit : edits) {
      for (const std::string& sensor : edit.sensors) {
        for (const AttributeChange& change : edit.changes)
          owed.sensor(table, sensor, now).attributes.insert(change.name);
      }
    }
    owed.tidy();
    return owed;
  }

  /// What was owed under a sensor's old name would not be found any more. A backlog names no columns.
  [[nodiscard]] Backlog owed_for(const TableName& name, const TableView& view, const Renaming& renaming) const {
    Backlog owed;
    if (renaming.column) return owed;
    SensorBacklog& sensor = owed.sensor(owed.tables[{via_, name}], renaming.name, system_time());
    sensor.times.add(TimeRange{});
    for (const SensorId old : renaming.sensors) {
      for (const Attribute& attribute : attributes_set_by_hand(view, old)) sensor.attributes.insert(attribute.name);
    }
    return owed;
  }

  Store& store_;
  Journal& journal_;
  Via via_;
};

}  // namespace

std::unique_ptr<Store> recording_store(Store& store, Journal& journal, Via via) {
  return std::make_unique<RecordingStore>(store, journal, std::move(via));
}

}  // namespace weft::forward
