#include "net/round_trip.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <new>
#include <system_error>
#include <utility>

#include <curl/curl.h>

#include "store/model/error.hpp"
#include "store/model/limits.hpp"

namespace weft {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr long kBufferBytes = 64 * kKiB;
constexpr milliseconds kLongestPoll{60'000};

}  // namespace

/// Drives libcurl only while its caller waits, so a slow reader holds the server back and nothing piles up.
class RoundTrip::Transfer {
 public:
  Transfer(Peer& peer, const Request& request)
      : peer_(peer),
        connection_(peer.take()),
        body_(request.body),
        patience_(request.patience.value_or(peer.options().patience)),
        stop_(request.stop),
        waker_(stop_, [this] { curl_multi_wakeup(connection_.get()); }) {
    if (!easy_) throw std::bad_alloc();
    describe_peer(peer.options());
    describe_request(request);
    set_callbacks();
    if (curl_multi_add_handle(connection_.get(), easy_.get()) != CURLM_OK) throw std::bad_alloc();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    curl_multi_remove_handle(connection_.get(), easy_.get());
    if (result_ == CURLE_OK) peer_.keep(connection_);
  }

  void wait_for_head() {
    wait_until([&] { return has_head_; });
    body_ = {};  // The caller's bytes may go now. A server that answers early does not want the rest.
    sent_bytes_ = 0;
  }

  std::string_view read() {
    wait_until([&] { return !input_.empty(); });
    piece_.clear();
    std::swap(piece_, input_);
    return piece_;
  }

  [[nodiscard]] long number(CURLINFO what) const {
    long value = 0;
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  [[nodiscard]] std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
      fail(Fault::Invalid, "cannot make a request to {}: {}", peer_.url(), curl_easy_strerror(code));
    }
  }

  void describe_peer(const Peer::Options& peer) {
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(peer.connect_patience.count()));
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (peer.is_direct || peer.url.is_loopback()) set(CURLOPT_PROXY, "");
    if (!peer.ca_file.empty()) {
      set(CURLOPT_CAINFO, peer.ca_file.c_str());
      set(CURLOPT_CAPATH, nullptr);
    } else {  // OpenSSL's own variables, which libcurl does not read.
      if (const char* file = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, file);
      if (const char* folder = std::getenv("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder);
    }
    if (peer.user.empty()) return;
    set(CURLOPT_USERNAME, peer.user.c_str());
    set(CURLOPT_PASSWORD, peer.password.c_str());
    if (!peer.signature_scope.empty()) set(CURLOPT_AWS_SIGV4, peer.signature_scope.c_str());
  }

  void describe_request(const Request& request) {
    set(CURLOPT_URL, (peer_.url() + std::string(request.target)).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);  // A sensor may be called "..".
    set(CURLOPT_USERAGENT, "weft");
    if (request.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request.method == "POST" || request.method == "PUT" || !body_.empty()) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(body_.size()));
    }
    set(CURLOPT_CUSTOMREQUEST, std::string(request.method).c_str());
    for (const std::string& header : request.headers) add_header(header);
    // Saves a round trip. But libcurl 7.88 would sign this header, which it does not send.
    if (peer_.options().signature_scope.empty()) add_header("Expect:");
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void add_header(const std::string& header) {
    if (header.find_first_of("\r\n") != std::string::npos) fail(Fault::Invalid, "a header cannot hold a line break");
    curl_slist* longer = curl_slist_append(headers_.get(), header.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  void set_callbacks() {
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_UPLOAD_BUFFERSIZE, 4 * kBufferBytes);
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_READFUNCTION, &give_body);
    set(CURLOPT_SEEKFUNCTION, &rewind_body);
    set(CURLOPT_HEADERFUNCTION, &take_header);
    set(CURLOPT_WRITEFUNCTION, &take_body);
    for (const CURLoption option : {CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) {
      set(option, this);
    }
  }

  static size_t give_body(char* into, size_t /*one*/, size_t room, Transfer* self) noexcept {
    if (self->has_head_) return CURL_READFUNC_PAUSE;
    const size_t size = self->body_.copy(into, room, self->sent_bytes_);
    self->sent_bytes_ += size;
    return size;
  }

  static int rewind_body(Transfer* self, curl_off_t offset, int /*from_start*/) noexcept {
    self->sent_bytes_ = std::min<size_t>(offset, self->body_.size());
    return CURL_SEEKFUNC_OK;
  }

  static size_t take_header(const char* line, size_t /*one*/, size_t size, Transfer* self) noexcept {
    const bool is_blank = line[0] == '\r' || line[0] == '\n';
    if (is_blank && self->number(CURLINFO_RESPONSE_CODE) >= 200) self->has_head_ = true;
    return size;
  }

  static size_t take_body(const char* bytes, size_t /*one*/, size_t size, Transfer* self) noexcept {
    try {
      self->input_.append(bytes, size);
    } catch (const std::bad_alloc&) {
      return 0;
    }
    return size;
  }

  /// Or until the reply has ended. What came before a failure is given out first.
  void wait_until(const std::function<bool()>& is_ready) {
    const milliseconds connect_patience = peer_.options().connect_patience;
    for (auto moved_at = steady_clock::now(); !is_ready() && !result_;) {
      if (stop_.stop_requested()) fail(Fault::Unavailable, "the request to {} was stopped", peer_.url());
      advance();
      if (is_ready() || result_) break;
      // Until it has a connection, libcurl keeps the time.
      const milliseconds patience = number(CURLINFO_REQUEST_SIZE) > 0 ? patience_ : patience_ + connect_patience;
      const auto left = std::chrono::ceil<milliseconds>(moved_at + patience - steady_clock::now());
      if (left.count() <= 0) fail(Fault::Unavailable, "{} took too long to answer", peer_.url());
      int events = 0;
      check(curl_multi_poll(connection_.get(), nullptr, 0, static_cast<int>(std::min(left, kLongestPoll).count()),
                            &events));
      if (events > 0) moved_at = steady_clock::now();
    }
    if (!is_ready() && result_ != CURLE_OK) throw_failure(*result_);
  }

  void advance() {
    int count = 0;
    check(curl_multi_perform(connection_.get(), &count));
    if (const CURLMsg* ended = curl_multi_info_read(connection_.get(), &count)) result_ = ended->data.result;
  }

  void check(CURLMcode code) const {
    if (code != CURLM_OK) fail(Fault::Unavailable, "cannot ask {}: {}", peer_.url(), curl_multi_strerror(code));
  }

  [[noreturn]] void throw_failure(CURLcode code) const {
    const Peer::Options& peer = peer_.options();
    std::string detail = detail_.data();
    // libcurl quotes a proxy's URL that it cannot use, password and all.
    if (detail.find('@') != std::string::npos) detail = "the proxy's URL cannot be used";
    if (detail.empty()) detail = curl_easy_strerror(code);
    if (has_head_) fail(Fault::Unavailable, "the answer from {} broke off: {}", peer_.url(), detail);
    switch (code) {
      case CURLE_PEER_FAILED_VERIFICATION:
        fail(Fault::Invalid, "the certificate of {} is not trusted: {}; {}", peer.url.host, detail, peer.if_untrusted);
      case CURLE_SSL_CACERT_BADFILE:
        fail(Fault::Invalid, "cannot read certificates: {}", detail);
      case CURLE_URL_MALFORMAT:
        fail(Fault::Invalid, "cannot make a request to {}: {}", peer_.url(), detail);
      case CURLE_SSL_CONNECT_ERROR:
        fail(Fault::Unavailable, "no TLS from {}: {}; if it speaks plain HTTP, use http://", peer.url.authority,
             detail);
      default:
        break;
    }
    if (number(CURLINFO_REQUEST_SIZE) == 0 || number(CURLINFO_HTTP_CONNECTCODE) >= 300 ||
        code == CURLE_COULDNT_CONNECT) {
      // The detail is worth its length only if it names another host, which is a proxy.
      const auto error = static_cast<int>(number(CURLINFO_OS_ERRNO));
      const bool names_peer = detail.find(fmt::format("{} port {}", peer.url.host, peer.url.port)) != std::string::npos;
      fail(Fault::Unavailable, "cannot connect to {}: {}; {}", peer.url.authority,
           names_peer && error != 0 ? std::generic_category().message(error) : detail, peer.if_unreachable);
    }
    fail(Fault::Unavailable, "{} did not answer: {}{}", peer_.url(), detail,
         peer.url.tls ? "" : "; if it speaks TLS, use https://");
  }

  Peer& peer_;
  Peer::Connection connection_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::string_view body_;
  size_t sent_bytes_ = 0;
  milliseconds patience_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> waker_;
  bool has_head_ = false;
  std::string input_;
  std::string piece_;
  std::optional<CURLcode> result_;
};

RoundTrip::RoundTrip(Peer& peer, const Request& request) : transfer_(std::make_unique<Transfer>(peer, request)) {
  transfer_->wait_for_head();
}

RoundTrip::~RoundTrip() = default;

unsigned RoundTrip::status() const { return transfer_->number(CURLINFO_RESPONSE_CODE); }

std::string RoundTrip::header(const char* name) const { return transfer_->header(name); }

unsigned RoundTrip::retry_after_seconds() const {
  const std::string text = header("Retry-After");
  unsigned seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return seconds;
}

std::string_view RoundTrip::read() { return transfer_->read(); }

std::string RoundTrip::read_all(size_t most_bytes) {
  std::string body;
  for (std::string_view more; body.size() <= most_bytes && !(more = read()).empty();) body += more;
  body.resize(std::min(body.size(), most_bytes));
  return body;
}

}  // namespace weft
