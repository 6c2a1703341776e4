#include <algorithm>

#include "daemon/routes/route_table.hpp"
#include "store/pinned_files.hpp"

namespace weft {
namespace {

Response flush(const Request& request) {
  request.store.flush();
  return no_content();
}

Response compact(const Request& request) {
  request.store.compact();
  return no_content();
}

/// The body names, one a line, the files that the client has.
Response backup(const Request& request) {
  constexpr size_t kBytesPerName = 96;
  reserve(request, request.body.view().size() + std::ranges::count(request.body.view(), '\n') * kBytesPerName);
  std::set<std::string> held;
  for (std::string_view rest = request.body.view(); !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find('\n'));
    held.emplace(name);
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  }
  const std::shared_ptr<PinnedFiles> files = request.store.pin_files();
  return {.content_type = "application/octet-stream", .stream = [files, held = std::move(held)](std::string& piece) {
            return files->back_up(held, piece) ? Flow::More : Flow::End;
          }};
}

Response verify(const Request& request) {
  const std::shared_ptr<PinnedFiles> files = request.store.pin_files();
  return {.content_type = "application/x-ndjson", .stream = [files](std::string& piece) {
            const std::optional<CheckedPart> part = files->verify();
            if (!part) return Flow::End;
            piece += json_response([&](JsonWriter& json) {
                       json.key("file").string(part->file).key("bytes").value(Value::of_uint(part->bytes));
                       json.key("cells").value(Value::of_uint(part->cells));
                       json.key("problem").value(part->problem.empty() ? Value{} : Value::of_string(part->problem));
                     }).body;
            return Flow::More;
          }};
}

}  // namespace

void add_admin_routes(std::vector<Route>& table) {
  const std::vector<std::string_view> none;
  table.push_back({"POST", "/v1/admin/flush", Need::AdminEverything, Lane::Maintenance, flush, none});
  table.push_back({"POST", "/v1/admin/compact", Need::AdminEverything, Lane::Maintenance, compact, none});
  table.push_back(taking_body({"POST", "/v1/admin/backup", Need::AdminEverything, Lane::Maintenance, backup, none}));
  table.push_back({"POST", "/v1/admin/verify", Need::AdminEverything, Lane::Maintenance, verify, none});
}

}  // namespace weft
