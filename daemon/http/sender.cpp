#include "daemon/http/sender.hpp"

#include <ctime>

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

namespace weft {
namespace {

/// So that long streams take turns with the other jobs of their lane.
constexpr size_t kPiecesATurn = 16;
constexpr std::string_view kLastChunk = "0\r\n\r\n";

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

void Sender::invite_body() { output_ = {"HTTP/1.1 100 Continue\r\n\r\n"}; }

void Sender::begin(Exchange& exchange, bool may_go_on) {
  const RequestParser& parser = exchange.parser();
  Response& response = exchange.response();
  const bool whole = exchange.flow() == Flow::End;
  const bool head_only = parser.head().method == "HEAD";
  framing_ = whole ? Framing::Length : parser.is_http_1_1() ? Framing::Chunks : Framing::Close;
  // After a stream that listens, a late `wake` could be taken for the next request's.
  const bool ends_cleanly = whole || (framing_ == Framing::Chunks && exchange.flow() == Flow::More && !head_only);
  goes_on_ = may_go_on && ends_cleanly && parser.keep_alive();

  ++activity_.responses.at(response.status);
  write_head(response, !goes_on_ ? "close" : parser.is_http_1_1() ? "" : "keep-alive");
  if (head_only) {
    output_ = {head_};
    finished_ = true;
  } else {
    queue(response.body, whole);
  }
}

void Sender::end_stream() {
  output_ = {framing_ == Framing::Chunks ? kLastChunk : ""};
  finished_ = true;
}

void Sender::stream(Exchange& exchange) {
  for (size_t pieces = 0; pieces < kPiecesATurn; ++pieces) {
    exchange.produce();
    head_.clear();
    queue(exchange.response().body, exchange.flow() == Flow::End);
    if (flush() != Wait::Nothing || exchange.flow() != Flow::More) return;
  }
}

/// Beast's message and serializer take 150 ns for the least of heads, which is 2% of a one-reading write.
void Sender::write_head(const Response& response, std::string_view connection) {
  if (response.status == 204) {
    head_ = "HTTP/1.1 204 No Content\r\n";
  } else {
    namespace http = boost::beast::http;
    head_.assign("HTTP/1.1 ").append(fmt::format_int(response.status).c_str()).append(" ");
    head_.append(std::string_view(http::obsolete_reason(http::int_to_status(response.status))));
    head_ += "\r\nX-Content-Type-Options: nosniff\r\n";
    append_field("Content-Type", response.content_type, head_);
    if (framing_ == Framing::Length)
      append_field("Content-Length", fmt::format_int(response.body.size()).c_str(), head_);
    if (framing_ == Framing::Chunks) head_ += "Transfer-Encoding: chunked\r\n";
  }
  append_field("Connection", connection, head_);
  head_.append(date_line()).append(response.headers).append("\r\n");
}

void Sender::queue(std::string& piece, bool last) {
  if (framing_ == Framing::Chunks && !piece.empty()) {
    fmt::format_to(std::back_inserter(head_), "{:x}\r\n", piece.size());
    piece += "\r\n";
  }
  if (framing_ == Framing::Chunks && last) piece += kLastChunk;
  output_ = {head_, piece};
  finished_ = last;
}

}  // namespace weft
