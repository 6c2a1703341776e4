#include "store/local/segment/manifest.hpp"

#include "store/catalog/changes.hpp"
#include "store/disk/checked_file.hpp"

namespace weft {
namespace {

constexpr std::array kSegmentNumbers{&Segment::generation, &Segment::deletes_applied, &Segment::cells};
constexpr std::array kCopyNumbers{&SegmentCopy::offset, &SegmentCopy::blocks_bytes, &SegmentCopy::index_bytes,
                                  &SegmentCopy::blocks};

void write_segment(const Segment& segment, ByteWriter& out) {
  out.varint(segment.files->number());
  out.varint(segment.files->format());
  out.varint(segment.files->size_bytes());
  for (const auto member : kSegmentNumbers) out.varint(segment.*member);
  out.signed_varint(segment.compacted_at);
  out.times(segment.times);
  for (const KeyOrder order : kKeyOrders) {
    for (const auto member : kCopyNumbers) out.varint(segment.copies[order].*member);
  }
  if (segment.files->format() == 1) return;
  out.varint(segment.copies.by_sensor.sensors_bytes);
  write_column_set(*segment.columns, out);
  out.varint(segment.summary_width);
  out.varint(segment.rise_reach);
  out.varint(segment.quick_summaries.size());
  for (const auto& [rows, fields] : segment.quick_summaries) {
    out.varint(rows->summary_width / kSecond);
    out.varint(fields);
    out.varint(rows->cells);
    out.times(rows->times);
    for (const auto member : kCopyNumbers) out.varint(rows->copies[kQuickSummariesFile].*member);
  }
}

void write_summary_settings(const std::optional<SummarySettings>& summary, ByteWriter& out) {
  out.varint(summary ? summary->every : 0);
  if (!summary) return;
  out.varint(summary->retention.value_or(0));
  out.signed_varint(summary->until);
}

std::optional<SummarySettings> read_summary_settings(ByteReader& in) {
  SummarySettings summary{static_cast<Duration>(in.varint_up_to(kHour))};
  if (summary.every == 0) return std::nullopt;
  if (const auto retention = static_cast<Duration>(in.varint_up_to(kMaxTime))) summary.retention = retention;
  summary.until = in.signed_varint();
  return summary;
}

void write_tombstone(const Tombstone& tombstone, ByteWriter& out) {
  out.varint(tombstone.sequence);
  out.varint(tombstone.generation);
  out.times(tombstone.times);
  out.varint(tombstone.columns.size());
  for (const ColumnId column : tombstone.columns) out.id(column);
  out.varint(tombstone.spans.size());
  uint32_t previous = 0;
  for (const Tombstone::Span& span : tombstone.spans) {
    out.varint(number_of(span.sensor) - std::exchange(previous, number_of(span.sensor)));
    out.times(span.times);
  }
}

void write_table(const TableContents& table, ByteWriter& out) {
  out.varint(table.deletes);
  out.varint(table.segments.size());
  for (const auto& segment : table.segments) write_segment(*segment, out);
  out.varint(table.tombstones.size());
  for (const auto& tombstone : table.tombstones) write_tombstone(*tombstone, out);
  out.varint((table.has_names_in_doubt ? 1 : 0) + (table.rename ? 2 * static_cast<uint64_t>(table.rename->kind) : 0));
  if (table.rename) {
    out.text(table.rename->from);
    out.text(table.rename->to);
  }
  out.varint(table.settings ? 1 : 0);
  if (!table.settings) return;
  out.text(table.settings->table.space);
  out.text(table.settings->table.table);
  write_settings(table.settings->settings, out);
  write_summary_settings(table.settings->settings.summary, out);
  out.varint(table.settings->settings.deleted_cells);
}

class ManifestReader {
 public:
  ManifestReader(std::string_view content, uint32_t format, std::shared_ptr<OpenFiles> open)
      : in_(content), format_(format), open_(std::move(open)) {}

  Manifest read() {
    Manifest manifest{.format = format_};
    manifest.sequence = in_.varint();
    manifest.store_id = in_.varint();
    manifest.next_file = in_.varint();
    manifest.flushed_to = {in_.varint(), format_ == 1 ? 0 : in_.varint()};
    manifest.generation = in_.varint();
    manifest.clock = format_ == 1 ? RetentionClock::State::at(in_.signed_varint()) : RetentionClock::State::read(in_);
    if (format_ == 1) manifest.clock.reached = kMinTime;
    manifest.catalogs.resize(in_.count());
    for (uint64_t& number : manifest.catalogs) number = in_.varint();
    for (size_t tables = in_.count(); tables > 0; --tables) read_table(manifest.change(in_.id<TableId>()));
    return manifest;
  }

 private:
  void read_table(TableContents& table) {
    table.deletes = in_.varint();
    table.segments.resize(in_.count());
    for (auto& segment : table.segments) segment = std::make_shared<Segment>(read_segment());
    table.tombstones.resize(in_.count());
    for (auto& tombstone : table.tombstones) tombstone = std::make_shared<Tombstone>(read_tombstone());
    const uint64_t unsettled = format_ == 1 ? 1 : in_.varint_up_to(7);
    table.has_names_in_doubt = unsettled % 2 != 0;
    if (unsettled >= 2)
      table.rename = {static_cast<UnfinishedRename::Kind>(unsettled / 2), std::string(in_.text()),
                      std::string(in_.text())};
    if (format_ == 1 || in_.varint() == 0) return;
    StoredSettings stored{{std::string(in_.text()), std::string(in_.text())}, read_settings(in_)};
    stored.settings.summary = read_summary_settings(in_);
    stored.settings.deleted_cells = in_.varint();
    table.settings = std::make_shared<StoredSettings>(std::move(stored));
  }

  Segment read_segment() {
    const uint64_t number = in_.varint();
    const uint32_t format = format_ == 1 ? 1 : in_.varint_up_to(format_);
    std::shared_ptr<SegmentFiles>& files = files_[number];
    if (!files) files = std::make_shared<SegmentFiles>(open_, number, format);
    expect(format > 0 && format == files->format(), "a file to have one format");
    files->set_size_bytes(in_.varint());
    Segment segment{.files = files};
    for (const auto member : kSegmentNumbers) segment.*member = in_.varint();
    segment.compacted_at = in_.signed_varint();
    segment.times = in_.times();
    for (const KeyOrder order : kKeyOrders) {
      for (const auto member : kCopyNumbers) segment.copies[order].*member = in_.varint_up_to(files->size_bytes());
    }
    if (format == 1) return segment;
    segment.copies.by_time.sensors_bytes = segment.copies.by_sensor.sensors_bytes =
        in_.varint_up_to(files->size_bytes());
    segment.columns = read_column_set(in_);
    segment.summary_width = static_cast<Duration>(in_.varint_up_to(kHour));
    segment.rise_reach = static_cast<Duration>(in_.varint_up_to(kMaxTime));
    segment.quick_summaries.resize(in_.count());
    for (QuickSummaries& each : segment.quick_summaries) each = read_quick_summaries(files);
    return segment;
  }

  QuickSummaries read_quick_summaries(const std::shared_ptr<SegmentFiles>& files) {
    Segment rows{.files = files, .summary_width = static_cast<Duration>(in_.varint_up_to(kDay / kSecond)) * kSecond};
    expect(rows.holds_summaries(), "summaries to have a width");
    const auto fields = static_cast<uint32_t>(in_.varint_up_to(UINT32_MAX));
    rows.cells = in_.varint();
    rows.times = in_.times();
    for (const auto member : kCopyNumbers)
      rows.copies[kQuickSummariesFile].*member = in_.varint_up_to(files->size_bytes());
    return {std::make_shared<Segment>(std::move(rows)), fields};
  }

  Tombstone read_tombstone() {
    Tombstone tombstone{.sequence = in_.varint(), .generation = in_.varint()};
    tombstone.times = in_.times();
    tombstone.columns.resize(in_.count());
    for (ColumnId& column : tombstone.columns) column = in_.id<ColumnId>();
    tombstone.spans.resize(in_.count());
    uint32_t sensor = 0;
    for (Tombstone::Span& span : tombstone.spans) {
      span.sensor = SensorId{sensor += in_.varint()};
      span.times = in_.times();
    }
    return tombstone;
  }

  ByteReader in_;
  uint32_t format_;
  std::shared_ptr<OpenFiles> open_;
  std::map<uint64_t, std::shared_ptr<SegmentFiles>> files_;
};

}  // namespace

void TableContents::add(Tombstone tombstone, uint64_t generation) {
  tombstone.sequence = ++deletes;
  tombstone.generation = generation;
  tombstones.push_back(std::make_shared<Tombstone>(std::move(tombstone)));
}

std::vector<TableId> Manifest::table_ids() const {
  std::vector<TableId> ids;
  for (const auto& table : tables) ids.push_back(table.first);
  return ids;
}

std::shared_ptr<const TableContents> Manifest::contents_of(TableId table) const {
  static const auto nothing = std::make_shared<const TableContents>();
  const auto found = tables.find(table);
  return found == tables.end() ? nothing : found->second;
}

TableContents& Manifest::change(TableId table) {
  const auto copy = std::make_shared<TableContents>(*contents_of(table));
  tables[table] = copy;
  return *copy;
}

std::map<uint64_t, std::shared_ptr<const SegmentFiles>> Manifest::segment_files() const {
  std::map<uint64_t, std::shared_ptr<const SegmentFiles>> all;
  for (const auto& table : tables) {
    for (const auto& segment : table.second->segments) all.try_emplace(segment->files->number(), segment->files);
  }
  return all;
}

std::set<FileName> Manifest::files() const {
  std::set<FileName> names;
  for (const uint64_t copy : {0, 1}) {
    for (const uint64_t number : catalogs) names.insert({FileKind::Catalog, number, copy});
    for (const auto& pair : segment_files()) names.insert({FileKind::Segments, pair.first, copy});
  }
  return names;
}

ByteWriter manifest_file(const Manifest& manifest) {
  ByteWriter out;
  for (const uint64_t number : {manifest.sequence, manifest.store_id, manifest.next_file, manifest.flushed_to.log,
                                manifest.flushed_to.bytes, manifest.generation}) {
    out.varint(number);
  }
  manifest.clock.write(out);
  out.varint(manifest.catalogs.size());
  for (const uint64_t number : manifest.catalogs) out.varint(number);
  out.varint(manifest.tables.size());
  for (const auto& [id, table] : manifest.tables) {
    out.id(id);
    write_table(*table, out);
  }
  return checked_file(FileKind::Manifest, out.view());
}

Manifest parse_manifest_file(std::string_view bytes, const std::shared_ptr<OpenFiles>& files) {
  std::string content;
  const uint32_t format =
      read_checked_file({FileKind::Manifest}, bytes, [&](std::string_view part) { content += part; });
  return ManifestReader(content, format, files).read();
}

bool has_manifest(const Folder& folder) {
  return std::ranges::any_of(folder.list(), [](const FileName& name) { return name.kind == FileKind::Manifest; });
}

Manifest read_manifest(const std::shared_ptr<OpenFiles>& files) {
  const Copies copies = read_copies(files->folder(), FileKind::Manifest, 0);
  Manifest first = parse_manifest_file(intact_copy(copies, 0).bytes, files);
  if (copies[0].bytes == copies[1].bytes) return first;
  Manifest second = parse_manifest_file(intact_copy(copies, 1).bytes, files);
  return second.sequence > first.sequence ? std::move(second) : std::move(first);
}

void write_manifest(Folder& folder, std::string_view bytes) {
  // Both are written before either takes effect, so that a full disk changes nothing.
  for (const uint64_t copy : {0, 1}) write_file(folder, {FileKind::NewManifest, 0, copy}, bytes);
  for (const uint64_t copy : {0, 1}) folder.rename({FileKind::NewManifest, 0, copy}, {FileKind::Manifest, 0, copy});
  folder.sync();
}

}  // namespace weft
