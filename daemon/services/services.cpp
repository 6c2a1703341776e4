#include "daemon/services/services.hpp"

namespace weft {

WriteOptions write_options(const Parameters& parameters, const Settings& settings, std::string_view content_type) {
  const auto name = parameters.one("mapping");
  if (!name) return WriteOptions::from(parameters, settings.limits, content_type);
  const auto mapping = settings.mappings.find(*name);
  if (mapping == settings.mappings.end()) {
    std::vector<std::string_view> known;
    known.reserve(settings.mappings.size());
    for (const auto& entry : settings.mappings) known.push_back(entry.first);
    fail(Fault::Invalid, "the settings have no mapping {}{}", in_quotes(*name), suggestion(*name, known));
  }
  return WriteOptions::from(with_mapping(parameters, mapping->second.parameters), settings.limits, content_type);
}

WriteOptions write_options(const Mapping& mapping, const Settings& settings) {
  try {
    return write_options(mapping.parameters, settings);
  } catch (const Error& error) {
    fail(Fault::Invalid, "{}: {}", mapping.origin, error.what());
  }
}

void announce_stored(Services& services, Input input, const Batch& batch, std::span<const RefusedRow> refused) {
  size_t cells = batch.values().size();
  for (const RefusedRow& refusal : refused) cells -= batch.layouts()[batch.rows()[refusal.row].layout].size;
  Activity::InputCounters& counters = services.activity.of(input);
  counters.accepted_readings += batch.rows().size() - refused.size();
  counters.accepted_cells += cells;
  services.live.publish(batch, refused);
  services.recent_writes.note(batch);
}

}  // namespace weft
