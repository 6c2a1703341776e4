#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "store/catalog/column_set.hpp"
#include "store/store.hpp"

namespace weft {

/// All of a table's catalog that changes: settings, units, and each sensor's columns and attributes set by hand.
/// A copy shares its pages with the original until it changes them, so a view can keep one moment cheaply.
///
/// A sensor's columns are those in which it *may* have readings. It is certain to have some in each until its
/// `alive_until`; after that the stored cells have to be asked. A sensor with no columns is *retired*.
class TableState {
 public:
  /// The `alive_until` of a sensor that a delete, or a change of retention, may have emptied.
  static constexpr Time kInDoubt = kMinTime;

  TableState() = default;
  /// `other` must never change again.
  TableState(const TableState& other) = default;
  TableState& operator=(const TableState&) = delete;

  [[nodiscard]] const std::shared_ptr<const TableSettings>& settings() const { return settings_; }
  [[nodiscard]] const Units& units() const { return units_->by_column; }
  [[nodiscard]] ColumnSet columns_of(SensorId sensor) const;
  [[nodiscard]] bool has_columns(SensorId sensor, const ColumnSet& columns) const {
    if (columns.words.size() > 1) return has_later_columns(sensor, columns);
    return (columns.words[0] & ~entry(sensor).first_columns) == 0;
  }
  [[nodiscard]] bool has_column(SensorId sensor, ColumnId column) const;
  [[nodiscard]] bool is_retired(SensorId sensor) const {
    return entry(sensor).first_columns == 0 && wide_columns(sensor) == nullptr;
  }
  /// Whether no sensor has it.
  [[nodiscard]] bool is_retired(ColumnId column) const {
    return number_of(column) >= sensors_by_column_.size() || sensors_by_column_[number_of(column)] == 0;
  }
  /// Of those that are not retired.
  [[nodiscard]] size_t sensor_count() const { return sensor_count_; }
  [[nodiscard]] size_t column_count() const;

  [[nodiscard]] Time alive_until(SensorId sensor) const { return entry(sensor).alive_until; }
  /// No sensor's `alive_until` is earlier.
  [[nodiscard]] Time first_doubt() const { return first_doubt_; }
  /// Those whose `alive_until` is before `now`, ascending.
  [[nodiscard]] std::vector<SensorId> in_doubt(Time now) const;

  /// The attributes that were set by hand, sorted by name.
  [[nodiscard]] std::span<const Attribute> labels(SensorId sensor) const;
  /// Null unless it has that one.
  [[nodiscard]] const std::string* label(SensorId sensor, std::string_view name) const;
  /// Those that have one of `wanted` as a label, and now and then another; ascending.
  [[nodiscard]] std::vector<SensorId> likely_holders(std::span<const Attribute> wanted) const;
  /// Of the labels of the sensors that count.
  [[nodiscard]] std::set<std::string> label_names(const std::function<bool(SensorId)>& counts) const;
  [[nodiscard]] size_t size_bytes() const;

  void set_settings(std::shared_ptr<const TableSettings> settings);
  /// An empty one takes the column's away.
  void set_unit(std::string_view column, std::string_view unit);
  void set_columns(SensorId sensor, ColumnSet columns);
  void set_alive_until(SensorId sensor, Time time);
  /// Moves `first_doubt` up as far as it goes.
  void find_first_doubt();
  void change_label(SensorId sensor, const AttributeChange& change);
  /// Frees the pages whose sensors are all retired.
  void shrink();

 private:
  static constexpr uint32_t kPageSensors = 256;

  struct Entry {
    uint64_t first_columns = 0;  ///< A bit for each of the columns 0 to 63.
    Time alive_until = kMaxTime;
  };
  /// One sensor's label, by hashes.
  struct LabelKey {
    uint64_t name;
    uint32_t value;
    SensorId sensor;

    static LabelKey of(const Attribute& label, SensorId sensor);
    auto operator<=>(const LabelKey&) const = default;
  };
  struct Page {
    uint64_t owner = 0;  ///< The `Identity` of the only state that may change it.
    std::vector<Entry> entries;
    boost::unordered_flat_map<SensorId, ColumnSet> wide;  ///< Those with a column past 63.
    std::map<SensorId, std::vector<Attribute>> labels;
    std::vector<LabelKey> label_keys;  ///< Sorted.
  };
  struct SharedUnits {
    uint64_t owner = 0;  ///< As a page's.
    Units by_column;
  };
  /// Differs between a state and its copy.
  struct Identity {
    Identity() = default;
    Identity(const Identity& other) : number(other.number + 1) {}
    uint64_t number = 0;
  };

  [[nodiscard]] const Page* page_of(SensorId sensor) const {
    const size_t page = number_of(sensor) / kPageSensors;
    return page < pages_.size() ? pages_[page].get() : nullptr;
  }
  [[nodiscard]] Entry entry(SensorId sensor) const {
    const Page* const page = page_of(sensor);
    const size_t slot = number_of(sensor) % kPageSensors;
    return page != nullptr && slot < page->entries.size() ? page->entries[slot] : Entry{};
  }
  [[nodiscard]] const ColumnSet* wide_columns(SensorId sensor) const;
  [[nodiscard]] bool has_later_columns(SensorId sensor, const ColumnSet& columns) const;
  /// With an entry for the sensor.
  Page& own_page_of(SensorId sensor);

  Identity identity_;
  std::shared_ptr<const TableSettings> settings_ = std::make_shared<TableSettings>();
  std::shared_ptr<SharedUnits> units_ = std::make_shared<SharedUnits>();
  std::vector<std::shared_ptr<Page>> pages_;
  std::vector<uint32_t> sensors_by_column_;
  size_t sensor_count_ = 0;
  Time first_doubt_ = kMaxTime;
  size_t page_bytes_ = 0;
  size_t settings_bytes_ = 0;
  size_t unit_bytes_ = 0;
};

// What they cost in memory.
size_t size_bytes(const TableSettings& settings);
/// An attribute that is set by hand, or a column's unit.
size_t label_bytes(std::string_view name, std::string_view value);

}  // namespace weft
