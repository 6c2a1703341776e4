#include "store/clickhouse/catalog/erasure.hpp"

namespace weft::clickhouse {
namespace {

std::vector<NameHash> hashes_of(std::span<const std::string_view> names) {
  std::vector<NameHash> hashes(names.size());
  std::ranges::transform(names, hashes.begin(), hash_of);
  std::ranges::sort(hashes);
  return hashes;
}

std::vector<NameHash> read_hashes(ByteReader& in) {
  std::vector<NameHash> hashes(in.count());
  for (NameHash& hash : hashes) hash = in.fixed<NameHash>();
  return hashes;
}

void write_hashes(std::span<const NameHash> hashes, ByteWriter& out) {
  out.varint(hashes.size());
  for (const NameHash hash : hashes) out.fixed(hash);
}

}  // namespace

NamedRange NamedRange::of(const Selection& cells, const TableCatalog& table) {
  NamedRange range{cells.times};
  for (const ColumnId column : cells.columns) range.columns.push_back(table.columns().name(column));
  if (!cells.sensors.empty()) range.sensors.emplace();
  for (const SensorId sensor : cells.sensors) range.sensors->push_back(table.sensors().name(sensor));
  return range;
}

NamedRange NamedRange::of(const Tombstone& tombstone, const TableCatalog& table) {
  return of(Selection{{}, tombstone.columns, tombstone.times}, table);
}

NamedRange NamedRange::read(std::string_view bytes) {
  ByteReader in(bytes);
  NamedRange range{in.times()};
  for (size_t left = in.count(); left > 0; --left) range.columns.push_back(in.text());
  if (in.varint() == 0) return range;
  for (range.sensors.emplace(); !in.at_end();) range.sensors->push_back(in.text());
  return range;
}

void NamedRange::write(ByteWriter& out) const {
  out.times(times);
  out.varint(columns.size());
  for (const std::string_view column : columns) out.text(column);
  out.varint(sensors ? 1 : 0);
  if (!sensors) return;
  for (const std::string_view sensor : *sensors) out.text(sensor);
}

Erasure Erasure::of(const NamedRange& range, Version version) {
  Erasure erasure{.version = version, .columns = hashes_of(range.columns), .times = range.times};
  if (range.sensors) erasure.sensors = hashes_of(*range.sensors);
  return erasure;
}

Erasure Erasure::read(ByteReader& in) {
  Erasure erasure{.version = in.fixed<Version>(), .columns = read_hashes(in), .times = in.times()};
  if (in.varint() != 0) erasure.sensors = read_hashes(in);
  return erasure;
}

void Erasure::write(ByteWriter& out) const {
  out.fixed(version);
  write_hashes(columns, out);
  out.times(times);
  out.varint(sensors ? 1 : 0);
  if (sensors) write_hashes(*sensors, out);
}

bool Erasure::hides(std::string_view sensor, std::string_view column, Time time, Version cell_version) const {
  return cell_version < version && times.contains(time) && std::ranges::binary_search(columns, hash_of(column)) &&
         (!sensors || std::ranges::binary_search(*sensors, hash_of(sensor)));
}

bool Erasure::covers(const Erasure& other) const {
  return version >= other.version && times.contains(other.times) && std::ranges::includes(columns, other.columns) &&
         (!sensors || (other.sensors && std::ranges::includes(*sensors, *other.sensors)));
}

}  // namespace weft::clickhouse
