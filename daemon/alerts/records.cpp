#include "daemon/alerts/records.hpp"

namespace weft::alerting {
namespace {

void write(ByteWriter& out, const KeptCell& cell) {
  const Value value = cell.value();
  out.signed_varint(cell.time());
  out.varint(static_cast<uint8_t>(value.type));
  value.type == ValueType::String ? out.text(value.text) : out.fixed(value.bits);
}

KeptCell read_cell(ByteReader& in) {
  const Time time = in.signed_varint();
  const auto type = static_cast<ValueType>(in.varint_up_to(static_cast<uint8_t>(ValueType::String)));
  KeptCell cell;
  cell.keep(time, type == ValueType::String ? Value::of_string(in.text()) : Value{type, in.fixed<uint64_t>(), {}});
  return cell;
}

std::string read_text(ByteReader& in) { return std::string(in.text()); }

void write(ByteWriter& out, const ProgressRecord& record) {
  const Progress& progress = record.progress;
  out.text(record.alert);
  out.varint(progress.is_on_silence ? 1 : 0);
  for (const Time time : {progress.checked_at, progress.horizon, progress.listening_since}) out.signed_varint(time);
}

ProgressRecord read_progress(ByteReader& in) {
  return {read_text(in), {in.varint() != 0, in.signed_varint(), in.signed_varint(), in.signed_varint()}};
}

void write(ByteWriter& out, const StateRecord& record) {
  for (const auto* text : {&record.alert, &record.table.space, &record.table.table, &record.sensor}) out.text(*text);
  out.varint(record.state ? 1 : 0);
  if (!record.state) return;
  out.varint(static_cast<uint8_t>(record.state->phase));
  out.signed_varint(record.state->since);
  out.signed_varint(record.state->noticed);
  write(out, record.state->latest);
}

StateRecord read_state(ByteReader& in) {
  StateRecord record{read_text(in), {read_text(in), read_text(in)}, read_text(in)};
  if (in.varint() == 0) return record;
  const auto phase = static_cast<Phase>(in.varint_up_to(static_cast<uint8_t>(Phase::Firing)));
  record.state = {phase, in.signed_varint(), in.signed_varint(), read_cell(in)};
  return record;
}

void write(ByteWriter& out, const OwedRecord& record) {
  const Notice& notice = record.notice;
  out.text(record.receiver);
  out.varint(notice.id);
  out.text(notice.alert);
  out.varint(notice.is_firing ? 1 : 0);
  for (const auto* text : {&notice.table.space, &notice.table.table, &notice.sensor, &notice.column}) out.text(*text);
  write(out, notice.reading);
}

OwedRecord read_owed(ByteReader& in) {
  return {read_text(in),
          {.id = in.varint(),
           .alert = read_text(in),
           .is_firing = in.varint() != 0,
           .table = {read_text(in), read_text(in)},
           .sensor = read_text(in),
           .column = read_text(in),
           .reading = read_cell(in)}};
}

void write(ByteWriter& out, const DeliveredRecord& record) {
  out.text(record.receiver);
  out.text(record.alert);
  out.varint(record.ids.size());
  for (const uint64_t id : record.ids) out.varint(id);
}

DeliveredRecord read_delivered(ByteReader& in) {
  DeliveredRecord record{read_text(in), read_text(in), std::vector<uint64_t>(in.count())};
  for (uint64_t& id : record.ids) id = in.varint();
  return record;
}

}  // namespace

void write_record(ByteWriter& out, const AlertRecord& record) {
  out.varint(record.index());
  std::visit([&](const auto& each) { write(out, each); }, record);
}

AlertRecord read_record(ByteReader& in) {
  switch (in.varint_up_to(std::variant_size_v<AlertRecord> - 1)) {
    case 0:
      return read_progress(in);
    case 1:
      return read_state(in);
    case 2:
      return read_owed(in);
    default:
      return read_delivered(in);
  }
}

}  // namespace weft::alerting
