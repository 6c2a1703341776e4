#include "query/output/columnar/file_layout.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "columnar/annotations.hpp"
#include "store/model/error.hpp"

namespace weft {
namespace {

using columnar::Type;

/// A field is held by the layout and its writer, and described in each batch and in the footer.
constexpr size_t kFieldBytes = 1024;

/// Adds a field of the names of those that are flagged, each once.
FileLayout::Labels add_labels(std::vector<columnar::Field>& fields, std::string name, const std::vector<uint8_t>& flags,
                              auto name_of) {
  FileLayout::Labels labels{fields.size(), std::vector<uint32_t>(flags.size(), FileLayout::Labels::kUnseen)};
  columnar::Field& field = fields.emplace_back(columnar::Field{std::move(name), Type::Label, false});
  boost::unordered_flat_map<std::string_view, uint32_t> places;
  for (uint32_t each = 0; each < flags.size(); ++each) {
    if (flags[each] == 0) continue;
    const auto [found, is_new] = places.emplace(name_of(each), field.labels.size());
    if (is_new) field.labels.push_back(found->first);
    labels.places[each] = found->second;
  }
  return labels;
}

/// Readers take no two fields of one name, which a wide file's could have, and `NAME.text` could be a column's.
class FieldNames {
 public:
  explicit FieldNames(const Heading& heading) {
    for (const std::string_view name : heading.field_names()) taken_.emplace(name);
  }

  std::string of_column(const std::string& name) { return given_.insert(name).second ? name : unused(name, ".1"); }
  std::string of_overflow(const std::string& name) { return unused(name, ".text"); }

 private:
  std::string unused(std::string name, std::string_view suffix) {
    while (!taken_.insert(name += suffix).second) {
    }
    return name;
  }

  boost::unordered_flat_set<std::string> taken_;
  boost::unordered_flat_set<std::string> given_;
};

std::string name_of(Shape shape) { return shape == Shape::Rows ? "rows" : shape == Shape::Narrow ? "narrow" : "wide"; }

}  // namespace

void fail_for_changed_page() {
  fail(Fault::Unavailable,
       "readings arrived that do not fit the file as it was begun; ask again, or set an earlier `to`");
}

FileLayout::FileLayout(const Heading& heading, const PageSurvey& survey, const TimestampStyle& times,
                       const std::optional<std::string>& cursor)
    : time_unit(times.unit) {
  std::vector<columnar::Field>& fields = schema.fields;
  FieldNames names(heading);
  if (heading.names_tables) {
    table = add_labels(fields, "table", survey.groups(), [&](uint32_t group) { return heading.name_of(group).table; });
  }
  if (heading.time != TimeField::Absent) {
    time = fields.size();
    fields.push_back({"time", Type::Timestamp, heading.time == TimeField::Null, times.zone, times.unit});
  }
  if (heading.shape != Shape::Wide) {
    sensor =
        add_labels(fields, "sensor", survey.groups(), [&](uint32_t group) { return heading.name_of(group).sensor; });
  }
  const bool is_narrow = heading.shape == Shape::Narrow;
  if (is_narrow) {
    column = add_labels(fields, "column", survey.columns(),
                        [&](uint32_t place) { return std::string_view(heading.columns[place]); });
  }
  for (const columnar::Field& key : fields) names.of_column(key.name);

  columnar::Annotations annotations{name_of(heading.shape), cursor};
  if (is_narrow) annotations.units = heading.units;
  for (const columnar::TypesSeen& seen : survey.types()) {
    const size_t place = values.size();
    const std::string name = names.of_column(is_narrow ? "value" : heading.columns[place]);
    const ColumnKind kind = is_narrow || heading.kinds.empty() ? ColumnKind::Values : heading.kinds[place];
    Values& each = values.emplace_back(Values{fields.size(), seen.value_type(), kind == ColumnKind::Times});
    if (kind == ColumnKind::Times) {
      fields.push_back({name, Type::Timestamp, true, times.zone, times.unit});
    } else {
      fields.push_back({name, kind == ColumnKind::Json ? Type::Text : seen.type()});
    }
    if (place < heading.sources.size()) {
      annotations.series[name] = {std::string(heading.name_of(heading.sources[place].group).sensor),
                                  heading.sources[place].column};
    }
    if (!is_narrow) {
      const auto unit =
          heading.units.find(place < heading.sources.size() ? heading.sources[place].column : heading.columns[place]);
      if (unit != heading.units.end()) annotations.units[name] = unit->second;
    }
    if (!seen.has_overflow()) continue;
    each.overflow = fields.size();
    each.has_literals = seen.has_literals();
    annotations.overflows[fields.emplace_back(columnar::Field{names.of_overflow(name), Type::Text}).name] = {
        name, each.has_literals};
  }
  schema.metadata = annotations.to_metadata();
}

size_t FileLayout::size_bytes() const {
  size_t bytes = sensor ? sensor->places.size() * sizeof(uint32_t) : 0;
  for (const columnar::Field& field : schema.fields) {
    bytes += kFieldBytes + 8 * field.name.size();
    for (const std::string_view label : field.labels) bytes += 2 * (sizeof(std::string_view) + label.size());
  }
  for (const auto& [key, value] : schema.metadata) bytes += 4 * (key.size() + value.size());
  return bytes;
}

}  // namespace weft
