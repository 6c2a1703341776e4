#include "store/local/segment/manifest.hpp"

#include <spdlog/spdlog.h>

#include "store/disk/sealed_file.hpp"

namespace weft {
namespace {

constexpr std::array kCounters{&Manifest::sequence, &Manifest::store_id, &Manifest::next_file, &Manifest::first_log,
                               &Manifest::generation};
constexpr std::array kSegmentNumbers{&Segment::generation, &Segment::deletes_applied, &Segment::cells};
constexpr std::array kCopyNumbers{&SegmentCopy::offset, &SegmentCopy::blocks_bytes, &SegmentCopy::index_bytes,
                                  &SegmentCopy::blocks};

using OpenFiles = std::map<uint64_t, std::shared_ptr<SegmentFiles>>;

void write_segment(const Segment& segment, ByteWriter& out) {
  out.varint(segment.files->number);
  out.varint(segment.files->size_bytes);
  for (const auto member : kSegmentNumbers) out.varint(segment.*member);
  out.signed_varint(segment.compacted_at);
  out.times(segment.times);
  for (const KeyOrder order : kKeyOrders) {
    for (const auto member : kCopyNumbers) out.varint(segment.copies[order].*member);
  }
}

std::shared_ptr<SegmentFiles> open_files(const Folder& folder, uint64_t number) {
  auto opened = std::make_shared<SegmentFiles>();
  opened->number = number;
  for (const KeyOrder order : kKeyOrders) {
    try {
      opened->files[order] = folder.open(opened->name(order));
      opened->check_header(order);
    } catch (const Error& error) {
      opened->report_damage(order, 0, error);
    }
  }
  return opened;
}

Segment read_segment(ByteReader& in, const Folder& folder, OpenFiles& open) {
  const uint64_t number = in.varint();
  std::shared_ptr<SegmentFiles>& files = open[number];
  if (!files) files = open_files(folder, number);
  files->size_bytes = in.varint();
  Segment segment{.files = files};
  for (const auto member : kSegmentNumbers) segment.*member = in.varint();
  segment.compacted_at = in.signed_varint();
  segment.times = in.times();
  for (const KeyOrder order : kKeyOrders) {
    for (const auto member : kCopyNumbers) segment.copies[order].*member = in.varint_up_to(files->size_bytes);
  }
  return segment;
}

void write_tombstone(const Tombstone& tombstone, ByteWriter& out) {
  out.varint(tombstone.sequence);
  out.varint(tombstone.generation);
  out.times(tombstone.times);
  out.varint(tombstone.columns.size());
  for (const ColumnId column : tombstone.columns) out.varint(column);
  out.varint(tombstone.spans.size());
  SensorId previous = 0;
  for (const Tombstone::Span& span : tombstone.spans) {
    out.varint(span.sensor - std::exchange(previous, span.sensor));
    out.times(span.times);
  }
}

Tombstone read_tombstone(ByteReader& in) {
  Tombstone tombstone{.sequence = in.varint(), .generation = in.varint()};
  tombstone.times = in.times();
  tombstone.columns.resize(in.count());
  for (ColumnId& column : tombstone.columns) column = in.varint();
  tombstone.spans.resize(in.count());
  SensorId sensor = 0;
  for (Tombstone::Span& span : tombstone.spans) {
    span.sensor = sensor += in.varint();
    span.times = in.times();
  }
  return tombstone;
}

}  // namespace

std::set<FileName> Manifest::files() const {
  std::set<FileName> names;
  for (const uint64_t copy : {0, 1}) {
    for (const uint64_t number : catalogs) names.insert({FileKind::Catalog, number, copy});
    for (const auto& table : tables) {
      for (const auto& segment : table.second.segments)
        names.insert({FileKind::Segments, segment->files->number, copy});
    }
  }
  return names;
}

std::string encode_manifest(const Manifest& manifest) {
  ByteWriter out;
  for (const auto member : kCounters) out.varint(manifest.*member);
  out.signed_varint(manifest.trusted_time);
  out.varint(manifest.catalogs.size());
  for (const uint64_t number : manifest.catalogs) out.varint(number);
  out.varint(manifest.tables.size());
  for (const auto& [id, table] : manifest.tables) {
    out.varint(id);
    out.varint(table.deletes);
    out.varint(table.segments.size());
    for (const auto& segment : table.segments) write_segment(*segment, out);
    out.varint(table.tombstones.size());
    for (const auto& tombstone : table.tombstones) write_tombstone(*tombstone, out);
  }
  return std::string(out.view());
}

Manifest decode_manifest(std::string_view content, const Folder& folder) {
  ByteReader in(content);
  Manifest manifest;
  for (const auto member : kCounters) manifest.*member = in.varint();
  manifest.trusted_time = in.signed_varint();
  manifest.catalogs.resize(in.count());
  for (uint64_t& number : manifest.catalogs) number = in.varint();
  OpenFiles open;
  for (size_t tables = in.count(); tables > 0; --tables) {
    TableContents& table = manifest.tables[in.varint()];
    table.deletes = in.varint();
    table.segments.resize(in.count());
    for (auto& segment : table.segments) segment = std::make_shared<Segment>(read_segment(in, folder, open));
    table.tombstones.resize(in.count());
    for (auto& tombstone : table.tombstones) tombstone = std::make_shared<Tombstone>(read_tombstone(in));
  }
  return manifest;
}

ManifestStamp stamp_of(std::string_view content) {
  ByteReader in(content);
  return {in.varint(), in.varint()};
}

bool has_manifest(const Folder& folder) {
  return std::ranges::any_of(folder.list(), [](const FileName& name) { return name.kind == FileKind::Manifest; });
}

Manifest read_manifest(const Folder& folder) {
  const Copies copies = read_copies(folder, FileKind::Manifest, 0);
  const std::string first = content_of(copies, 0);
  const std::string second = content_of(copies, 1);
  return decode_manifest(stamp_of(second).sequence > stamp_of(first).sequence ? second : first, folder);
}

void mend_copies(Folder& folder, const Manifest& manifest) {
  const auto is_damaged = [](const Copy& copy) {
    if (!copy.problem.empty()) spdlog::error("{}: {}; writing it anew", copy.name.text(), copy.problem);
    return !copy.problem.empty();
  };
  try {
    const Copies own = read_copies(folder, FileKind::Manifest, 0);
    if (std::ranges::count_if(own, is_damaged) > 0 || own[0].bytes != own[1].bytes) write_manifest(folder, manifest);
    for (const uint64_t number : manifest.catalogs) {
      const Copies copies = read_copies(folder, FileKind::Catalog, number);
      // Should a power cut lose the new copy's name, the next start mends it again.
      for (const Copy& copy : copies) {
        if (is_damaged(copy)) write_file(folder, copy.name, seal_file(copy.name, content_of(copies)));
      }
    }
  } catch (const Error& error) {
    spdlog::error("could not mend the manifest or the catalog: {}", error.what());
  }
}

void write_manifest(Folder& folder, const Manifest& manifest) {
  const std::string bytes = seal_file({FileKind::Manifest}, encode_manifest(manifest));
  // Both are written before either takes effect, so that a full disk changes nothing.
  for (const uint64_t copy : {0, 1}) write_file(folder, {FileKind::NewManifest, 0, copy}, bytes);
  for (const uint64_t copy : {0, 1}) folder.rename({FileKind::NewManifest, 0, copy}, {FileKind::Manifest, 0, copy});
  folder.sync();
}

}  // namespace weft
