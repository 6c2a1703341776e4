#include "daemon/http/request_parser.hpp"

#include <boost/beast/http/basic_parser.hpp>

namespace weft {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

std::string RequestHead::* member_for(http::field field, Text name) {
  switch (field) {
    case http::field::host:
      return &RequestHead::host;
    case http::field::origin:
      return &RequestHead::origin;
    case http::field::authorization:
      return &RequestHead::authorization;
    case http::field::content_type:
      return &RequestHead::content_type;
    case http::field::content_encoding:
      return &RequestHead::content_encoding;
    case http::field::accept:
      return &RequestHead::accept;
    case http::field::accept_encoding:
      return &RequestHead::accept_encoding;
    case http::field::expect:
      return &RequestHead::expect;
    default:
      return boost::beast::iequals(name, "Sec-Fetch-Site") ? &RequestHead::fetch_site : nullptr;
  }
}

}  // namespace

/// Keeps only the fields that Weft reads, and copies no data.
class RequestParser::Beast final : public http::basic_parser<true> {
 public:
  size_t take(std::string_view input) {
    error_code error;
    const size_t taken = put(boost::asio::const_buffer(input.data(), input.size()), error);
    if (error && (error != http::error::need_more || !is_header_done())) {
      fail(Fault::Invalid, "this is not well-formed HTTP/1.1, whose lines end in CRLF: {}", error.message());
    }
    return taken;
  }

  RequestHead head;
  int version = 11;
  std::string_view data;
  uint64_t data_ahead = 0;
  bool unframed = false;

 private:
  void on_request_impl(http::verb, Text method, Text target, int given_version, error_code&) override {
    head.method = method;
    head.target = target;
    version = given_version;
  }
  void on_field_impl(http::field field, Text name, Text value, error_code& error) override {
    if (is_header_done()) return;  // A trailer.
    // Beast would take the body of any other coding for the next request.
    if (field == http::field::transfer_encoding && !boost::beast::iequals(value, "chunked")) {
      error = http::error::bad_transfer_encoding;
    }
    if (const auto member = member_for(field, name)) {
      std::string& text = head.*member;
      if (!text.empty()) text += ", ";
      text += value;
    }
  }
  void on_header_impl(error_code&) override {
    data_ahead = content_length().value_or(0);
    unframed = !content_length() && !chunked();
  }
  void on_chunk_header_impl(uint64_t size, Text, error_code&) override { data_ahead = size; }
  size_t on_body_impl(Text body, error_code&) override {
    data = body;
    data_ahead -= body.size();
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text body, error_code& error) override { return on_body_impl(body, error); }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

RequestParser::RequestParser() : beast_(std::make_unique<Beast>()) {
  // The limits are kept by those who hold the bytes.
  beast_->header_limit(UINT32_MAX);
  beast_->body_limit(UINT64_MAX);
}

RequestParser::~RequestParser() = default;

void RequestParser::read_head(std::string_view text) { beast_->take(text); }

std::string_view RequestParser::read_body(std::string_view& input) {
  beast_->data = {};
  while (beast_->data.empty() && !input.empty() && !done()) {
    const size_t taken = beast_->take(input);
    if (taken == 0) break;
    input.remove_prefix(taken);
  }
  return beast_->data;
}

const RequestHead& RequestParser::head() const { return beast_->head; }

bool RequestParser::done() const { return beast_->is_done(); }

std::optional<uint64_t> RequestParser::content_length() const {
  if (beast_->chunked()) return std::nullopt;
  return beast_->content_length().value_or(0);
}

bool RequestParser::unframed() const { return beast_->unframed; }

uint64_t RequestParser::data_ahead() const { return beast_->data_ahead; }

bool RequestParser::is_http_1_1() const { return beast_->version == 11; }

bool RequestParser::keep_alive() const { return beast_->keep_alive(); }

}  // namespace weft
