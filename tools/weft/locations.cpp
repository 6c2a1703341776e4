#include "tools/weft/locations.hpp"

#include <spdlog/spdlog.h>

#include "s3/file_system.hpp"

namespace weft {

bool is_url(std::string_view operand) {
  // Also s3:/bucket, since an off-site copy must not quietly become a folder here.
  const size_t colon = operand.find(":/");
  return colon != std::string_view::npos && colon < operand.find('/');
}

Location location_of(std::string_view operand, Intent intent) {
  spdlog::set_level(spdlog::level::off);  // The store's code logs damage that the commands report themselves.
  if (operand.empty()) fail(Fault::Invalid, "the folder's name is empty; give a folder, or s3://BUCKET/PATH");
  return is_url(operand) ? s3::open(operand, intent) : Location{posix_file_system(), operand};
}

}  // namespace weft
