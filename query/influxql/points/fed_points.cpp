#include "query/influxql/points/fed_points.hpp"

#include <set>

#include "query/influxql/points/reductions.hpp"

namespace weft::influxql {
namespace {

class Readings final : public Points {
 public:
  Readings(Feed::Cursor cursor, size_t column) : cursor_(std::move(cursor)), column_(column) {}

  void start(size_t group) override { group_ = group; }

  bool next(Point& point) override {
    while (cursor_.in_group(group_)) {
      point.time = cursor_.time();
      const bool exists = cursor_.load(column_, point.value);
      cursor_.advance();
      if (exists) return true;
    }
    return false;
  }

 private:
  Feed::Cursor cursor_;
  size_t column_;
  size_t group_ = 0;
};

class Reduced final : public Points {
 public:
  Reduced(Feed::Cursor cursor, ReducedColumn column, const MatchingSensors& sensors)
      : cursor_(std::move(cursor)), column_(std::move(column)), sensors_(sensors) {}

  void start(size_t group) override {
    group_ = group;
    listed_.clear();
  }

  bool next(Point& point) override {
    while (listed_.empty()) {
      if (!cursor_.in_group(group_)) return false;
      const Time bucket = cursor_.time();
      point = {bucket == kMinTime ? 0 : bucket};
      Value count;
      const bool exists =
          cursor_.load(column_.output, point.value) || (column_.witness && cursor_.load(*column_.witness, count));
      cursor_.advance();
      if (exists && !column_.packed) return true;
      if (exists) list(point);
    }
    point = listed_.back();
    listed_.pop_back();
    return true;
  }

 private:
  void list(const Point& packed) {
    std::set<std::vector<std::string_view>> seen;
    for (Point& point : unpack_points(packed.value.text)) {
      if (listed_.size() == column_.most) break;
      if (point.origin.sensor != Origin::kNowhere) point.origin.sensor = cursor_.sensor_at(point.origin.sensor);
      if (!column_.own_times) point.time = packed.time;
      if (column_.distinct_tags.empty() || seen.insert(tags_of(point)).second) listed_.push_back(point);
    }
    if (column_.own_times) std::ranges::stable_sort(listed_, {}, &Point::time);
    if (!column_.descending) std::ranges::reverse(listed_);
  }

  [[nodiscard]] std::vector<std::string_view> tags_of(const Point& point) const {
    std::vector<std::string_view> tags;
    tags.reserve(column_.distinct_tags.size());
    for (const size_t key : column_.distinct_tags) tags.push_back(sensors_.tag(point.origin.sensor, key));
    return tags;
  }

  Feed::Cursor cursor_;
  ReducedColumn column_;
  const MatchingSensors& sensors_;
  size_t group_ = 0;
  std::vector<Point> listed_;  ///< What is left of a bucket's points, the next one last.
};

}  // namespace

std::unique_ptr<Points> readings_in(Feed::Cursor cursor, size_t column) {
  return std::make_unique<Readings>(std::move(cursor), column);
}

std::unique_ptr<Points> results_in(Feed::Cursor cursor, ReducedColumn column, const MatchingSensors& sensors) {
  return std::make_unique<Reduced>(std::move(cursor), std::move(column), sensors);
}

}  // namespace weft::influxql
