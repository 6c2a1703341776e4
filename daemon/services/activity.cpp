#include "daemon/services/activity.hpp"

#include <algorithm>
#include <span>

#include "store/model/names.hpp"

namespace weft {
namespace {

constexpr size_t kLongestName = 256;
constexpr size_t kKeptOfOneReport = 10;

std::string shown(std::string_view name) {
  return name_problem(name, kLongestName) ? in_quotes(name) : std::string(name);
}

}  // namespace

void Activity::reject(Input input, std::string_view source, const Report& report, std::string_view token) {
  const auto kept = std::span(report.refusals).first(std::min(report.refusals.size(), kKeptOfOneReport));
  for (const Refusal& refusal : kept) reject(input, source, refusal, token);
  of(input).rejected_readings += report.rejected - kept.size();
}

void Activity::reject(Input input, std::string_view source, const Refusal& refusal, std::string_view token) {
  ++of(input).rejected_readings;
  list(input, source, refusal, token);
}

void Activity::list(Input input, std::string_view source, const Refusal& refusal, std::string_view token) {
  rejects_.add(
      {system_time(), input, shown(source), std::string(token), shown(refusal.sensor), refusal.line, refusal.reason});
}

}  // namespace weft
