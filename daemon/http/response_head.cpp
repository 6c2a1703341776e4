#include "daemon/http/response_head.hpp"

#include <ctime>

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

namespace weft {
namespace {

/// Devices with no clock set theirs by it.
std::string_view date_line() {
  thread_local time_t formatted_at = 0;
  thread_local std::array<char, 64> line;
  thread_local size_t size = 0;
  if (const time_t now = time(nullptr); now != formatted_at) {
    tm fields{};
    size = strftime(line.data(), line.size(), "Date: %a, %d %b %Y %T GMT\r\n", gmtime_r(&now, &fields));
    formatted_at = now;
  }
  return {line.data(), size};
}

void append_field(std::string_view name, std::string_view value, std::string& out) {
  if (!value.empty()) out.append(name).append(": ").append(value).append("\r\n");
}

}  // namespace

void append_response_head(const Response& response, Framing framing, std::string_view connection, std::string& out) {
  if (response.status == 204) {
    out += "HTTP/1.1 204 No Content\r\n";
  } else {
    namespace http = boost::beast::http;
    out.append("HTTP/1.1 ").append(fmt::format_int(response.status).c_str()).append(" ");
    out.append(std::string_view(http::obsolete_reason(http::int_to_status(response.status))));
    out += "\r\nX-Content-Type-Options: nosniff\r\n";
    append_field("Content-Type", response.content_type, out);
    if (framing == Framing::Length) append_field("Content-Length", fmt::format_int(response.body.size()).c_str(), out);
    if (framing == Framing::Chunks) out += "Transfer-Encoding: chunked\r\n";
  }
  append_field("Connection", connection, out);
  out.append(date_line()).append(response.headers).append("\r\n");
}

void frame_chunk(bool last, std::string& head, std::string& piece) {
  if (!piece.empty()) {
    fmt::format_to(std::back_inserter(head), "{:x}\r\n", piece.size());
    piece += "\r\n";
  }
  if (last) piece += "0\r\n\r\n";
}

}  // namespace weft
