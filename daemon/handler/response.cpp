#include "daemon/handler/response.hpp"

#include "daemon/handler/route.hpp"

namespace weft {
namespace {

std::string_view influx_code(int status) {
  switch (status) {
    case 401:
      return "unauthorized";
    case 403:
      return "forbidden";
    case 404:
      return "not found";
    case 413:
      return "request too large";
    case 500:
      return "internal error";
    case 503:
      return "unavailable";
    default:
      return "invalid";
  }
}

}  // namespace

Response json_response(const JsonMembers& write_members) {
  Response response{.content_type = "application/json"};
  JsonWriter json(response.body);
  write_members(json.begin_object());
  json.end_object();
  response.body += '\n';
  return response;
}

int status_of(Fault fault) {
  switch (fault) {
    case Fault::Invalid:
      return 400;
    case Fault::Unauthorized:
      return 401;
    case Fault::Forbidden:
      return 403;
    case Fault::NotFound:
      return 404;
    case Fault::TooLarge:
      return 413;
    case Fault::Unavailable:
      return 503;
    case Fault::Corrupt:
      break;
  }
  return 500;
}

Response error_response(const Route* route, int status, std::string_view message, const JsonMembers& more) {
  Response response = json_response([&](JsonWriter& json) {
    json.key("error").string(message);
    if (route != nullptr && route->influx) json.key("code").string(influx_code(status)).key("message").string(message);
    if (more) more(json);
  });
  response.status = status;
  if (status == 401) response.headers = "WWW-Authenticate: Bearer\r\n";
  if (status == 503) response.headers = "Retry-After: 1\r\n";
  return response;
}

}  // namespace weft
