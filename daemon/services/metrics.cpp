#include "daemon/services/metrics.hpp"

#include <ctime>
#include <fstream>
#include <iterator>

#include <fmt/format.h>
#include <unistd.h>

namespace weft {
namespace {

class Exposition {
 public:
  void family(std::string_view name, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                   name.ends_with("_total") ? "counter" : "gauge");
  }
  void sample(std::string_view label, std::string_view label_value, uint64_t value) {
    fmt::format_to(std::back_inserter(text), "{}{{{}=\"{}\"}} {}\n", name_, label, label_value, value);
  }
  void single(std::string_view name, std::string_view help, double value) {
    family(name, help);
    fmt::format_to(std::back_inserter(text), "{} {}\n", name, value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void add_inputs(Exposition& out, const Activity& activity) {
  using Counters = Activity::InputCounters;
  const auto by_input = [&](std::string_view name, std::string_view help, Activity::Counter Counters::* counter) {
    out.family(name, help);
    for (size_t input = 0; input < kInputNames.size(); ++input) {
      out.sample("input", kInputNames[input], activity.inputs[input].*counter);
    }
  };
  by_input("weft_received_bytes_total", "Bytes of readings received, after inflating.", &Counters::received_bytes);
  by_input("weft_readings_accepted_total", "Readings stored on disk.", &Counters::accepted_readings);
  by_input("weft_readings_rejected_total", "Readings refused. A body that is refused whole counts as one.",
           &Counters::rejected_readings);
  by_input("weft_cells_accepted_total", "Values in the readings stored.", &Counters::accepted_cells);
  by_input("weft_cells_skipped_total", "Cells that meant no reading: null, empty or NaN.", &Counters::skipped_cells);
  out.family("weft_writes_refused_total",
             "Requests, batches of messages and datagrams turned away or lost through overload or a failing store.");
  for (size_t input = 0; input < kInputNames.size(); ++input) {
    out.sample("input", kInputNames[input], activity.refused_writes.count(static_cast<Input>(input)));
  }
  out.single("weft_udp_datagrams_total", "Datagrams received.", activity.datagrams);
  out.single("weft_udp_dropped_total", "Datagrams that the kernel dropped from a full buffer.",
             activity.dropped_datagrams);
  out.single("weft_mqtt_messages_total", "MQTT messages received.", activity.mqtt_messages);
  out.single("weft_mqtt_connections", "Brokers that are connected.", activity.mqtt_connections);
}

void add_http(Exposition& out, const Activity& activity) {
  out.family("weft_http_responses_total", "HTTP responses by status.");
  for (size_t status = 0; status < activity.responses.size(); ++status) {
    if (const uint64_t count = activity.responses[status]) out.sample("code", fmt::to_string(status), count);
  }
  out.single("weft_http_connections", "Open HTTP connections.", activity.connections);
  out.single("weft_http_evicted_total", "Idle or slow connections that were closed to make room for others.",
             activity.evicted_connections);
}

void add_memory(Exposition& out, const MemoryBudget& budget) {
  const std::array<std::pair<std::string_view, const MemoryPool*>, 5> pools{{{"requests", &budget.requests},
                                                                             {"memtables", &budget.memtables},
                                                                             {"catalog", &budget.catalog},
                                                                             {"caches", &budget.caches},
                                                                             {"queries", &budget.queries}}};
  out.single("weft_memory_budget_bytes", "The memory setting.", budget.total_bytes);
  out.family("weft_memory_used_bytes", "Memory in use, by share of the budget.");
  for (const auto& [name, pool] : pools) out.sample("share", name, pool->used_bytes());
  out.family("weft_memory_capacity_bytes", "The size of each share of the budget.");
  for (const auto& [name, pool] : pools) out.sample("share", name, pool->capacity_bytes());
}

void add_process(Exposition& out, const Activity& activity) {
  size_t virtual_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  out.single("process_resident_memory_bytes", "Resident memory.", resident_pages * sysconf(_SC_PAGESIZE));
  out.single("process_cpu_seconds_total", "User and system CPU time.", static_cast<double>(clock()) / CLOCKS_PER_SEC);
  out.single("process_start_time_seconds", "When the daemon started.", static_cast<double>(activity.started) / kSecond);
  out.family("weft_build_info", "Always 1, labelled with the version.");
  out.sample("version", WEFT_VERSION, 1);
}

}  // namespace

std::string metrics_text(const Activity& activity, const MemoryBudget& budget, std::span<const StoreMetric> store) {
  Exposition out;
  add_inputs(out, activity);
  add_http(out, activity);
  add_memory(out, budget);
  for (const StoreMetric& metric : store) out.single(metric.name, metric.help, metric.value);
  add_process(out, activity);
  return std::move(out.text);
}

}  // namespace weft
