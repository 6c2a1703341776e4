#include "s3/bucket.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <openssl/sha.h>
#include <pugixml.hpp>

#include "net/round_trip.hpp"
#include "store/model/limits.hpp"
#include "store/model/parameters.hpp"

namespace weft::s3 {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMostReplyBytes = 16 * kMiB;
constexpr size_t kMostReasonBytes = 600;
constexpr milliseconds kFirstPause{250};
constexpr milliseconds kLongestPause{30'000};
/// An address that has never answered may be mistyped, so it gets less patience.
constexpr unsigned kMostAttemptsToReach = 4;

std::string sha256_of(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void replace_all(std::string& text, std::string_view part, std::string_view with) {
  for (size_t at = 0; !part.empty() && (at = text.find(part, at)) != std::string::npos; at += with.size()) {
    text.replace(at, part.size(), with);
  }
}

std::string decoded(const std::string& text) {
  return std::string(Parameters::from_form("key=" + text).one("key").value_or(""));
}

}  // namespace

struct Bucket::Call {
  std::string_view action;  ///< For messages.
  std::string_view method;
  std::optional<std::string> key;  ///< Without one it is about the bucket.
  /// Sorted by name, and each with a value if only an empty one: libcurl 7.88 signs the URL as it stands.
  std::vector<Parameters::Entry> query;
  std::vector<std::string> headers;
  std::string_view body;
  const char* result = nullptr;  ///< The element that a good reply is, if it is XML.
  std::string_view harmless;     ///< The code of an error that is no failure.
};

struct Bucket::Reply {
  unsigned status = 0;
  std::string body;
  std::string etag;
  std::string region;  ///< The bucket's.
  pugi::xml_document xml;

  [[nodiscard]] pugi::xml_node root() const { return xml.document_element(); }
  [[nodiscard]] std::string_view code() const { return xml.child("Error").child_value("Code"); }

  /// Copying and finishing an upload answer 200 at once, and may fail afterwards.
  [[nodiscard]] Fault fault() const {
    if (status == 401 || status == 403 || code() == "ExpiredToken" || code() == "InvalidToken") return Fault::Forbidden;
    const bool may_pass = status < 300 || status >= 500 || status == 408 || status == 409 || status == 429 ||
                          code() == "RequestTimeout" || code() == "XAmzContentSHA256Mismatch";
    return may_pass || has_changed() ? Fault::Unavailable : Fault::Invalid;
  }
  [[nodiscard]] bool has_changed() const { return status == 412 || code() == "NoSuchKey" || code() == "NoSuchUpload"; }

  /// The rest of an error may repeat the request, with its token.
  [[nodiscard]] std::string complaint() const {
    if (has_changed()) return "another program has changed it meanwhile; try again";
    if (code().empty() && region.empty()) {
      return fmt::format("the server answered {}, but not as S3 does; check AWS_ENDPOINT_URL", status);
    }
    std::string text = fmt::format("{} {}: {}", status, code(), root().child_value("Message"));
    while (text.ends_with('.')) text.pop_back();
    const std::string home = region.empty() ? root().child_value("Region") : region;
    const bool is_elsewhere = status / 100 == 3 || code() == "AuthorizationHeaderMalformed";
    if (is_elsewhere && !home.empty()) return fmt::format("{}; set AWS_REGION={}", text, home);
    if (code() == "RequestTimeTooSkewed") return text + "; set this machine's clock";
    if (fault() != Fault::Forbidden) return text;
    return text + "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they may do";
  }
};

Bucket::Bucket(Address address, Access access)
    : address_(std::move(address)),
      peer_(std::move(access.peer)),
      session_token_(std::move(access.session_token)),
      attempts_(access.attempts) {}

std::string Bucket::url_of(std::string_view key) const {
  return fmt::format("s3://{}/{}{}", address_.bucket, address_.prefix, key);
}

/// Encoded as a signature wants it, which libcurl 7.88 leaves to its caller.
std::string Bucket::path_of(std::string_view key) const {
  std::string path = Parameters({{"", address_.prefix + std::string(key)}}).to_form();
  path.front() = '/';
  replace_all(path, "%2F", "/");
  return path;
}

Bucket::Reply Bucket::attempt(const Call& call) {
  std::string target = call.key ? path_of(*call.key) : "/";
  if (!call.query.empty()) target += "?" + Parameters(call.query).to_form();
  RoundTrip::Request request{call.method, target, call.headers, call.body};
  // libcurl signs with this, and the server refuses a body that does not match it.
  request.headers.push_back("x-amz-content-sha256: " + sha256_of(call.body));
  if (!session_token_.empty()) request.headers.push_back("x-amz-security-token: " + session_token_);
  RoundTrip trip(peer_, request);
  was_reached_ = true;
  Reply reply{trip.status(), trip.read_all(kMostReplyBytes), trip.header("ETag"), trip.header("x-amz-bucket-region")};
  if (call.result != nullptr || reply.status >= 300) reply.xml.load_buffer(reply.body.data(), reply.body.size());
  return reply;
}

Bucket::Reply Bucket::call(const Call& call) {
  milliseconds pause = kFirstPause;
  for (unsigned attempts = 1;; ++attempts, pause = std::min(2 * pause, kLongestPause)) {
    try {
      Reply reply = attempt(call);
      const bool is_good = reply.status / 100 == 2 && (call.result == nullptr || !reply.xml.child(call.result).empty());
      if (is_good || (!call.harmless.empty() && reply.code() == call.harmless)) return reply;
      if (reply.has_changed()) give_up(call, reply.fault(), reply.complaint());
      throw Error(reply.status < 300 && reply.code().empty() ? Fault::Invalid : reply.fault(), reply.complaint());
    } catch (const Error& error) {
      if (error.fault() != Fault::Unavailable || attempts >= attempts_ ||
          (!was_reached_ && attempts >= kMostAttemptsToReach)) {
        give_up(call, error.fault(), error.what());
      }
    }
    std::this_thread::sleep_for(pause);
  }
}

void Bucket::give_up(const Call& call, Fault fault, std::string reason) {
  attempts_ = 1;  // What follows is tidying up, which must not take as long again.
  replace_all(reason, session_token_, "(the token)");
  replace_all(reason, peer_.options().password, "(the secret)");
  reason.resize(std::min(reason.size(), kMostReasonBytes));
  std::ranges::replace_if(reason, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
  throw Failure(fault, fmt::format("cannot {} {}: {}", call.action, url_of(call.key.value_or("")), reason));
}

std::map<std::string, Object> Bucket::list(const std::string& start, bool is_deep) {
  std::map<std::string, Object> objects;
  for (std::string token;;) {
    Call page{.action = "list", .method = "GET", .result = "ListBucketResult"};
    if (!token.empty()) page.query.emplace_back("continuation-token", token);
    if (!is_deep) page.query.emplace_back("delimiter", "/");
    page.query.insert(page.query.end(),
                      {{"encoding-type", "url"}, {"list-type", "2"}, {"prefix", address_.prefix + start}});
    const Reply reply = call(page);
    const bool is_encoded = std::string_view(reply.root().child_value("EncodingType")) == "url";
    for (const pugi::xml_node entry : reply.root().children("Contents")) {
      const std::string key = is_encoded ? decoded(entry.child_value("Key")) : entry.child_value("Key");
      if (!key.starts_with(address_.prefix)) give_up(page, Fault::Invalid, "the server listed keys from elsewhere");
      objects[key.substr(address_.prefix.size())] = {entry.child("Size").text().as_ullong(), entry.child_value("ETag")};
    }
    if (!reply.root().child("IsTruncated").text().as_bool()) return objects;
    const std::string next = reply.root().child_value("NextContinuationToken");
    if (next.empty() || next == token) give_up(page, Fault::Invalid, "the server cut the list short, with no way on");
    token = next;
  }
}

std::optional<std::string> Bucket::get(const std::string& key) {
  Reply reply = call({.action = "read", .method = "GET", .key = key, .harmless = "NoSuchKey"});
  return reply.status == 200 ? std::optional(std::move(reply.body)) : std::nullopt;
}

std::string Bucket::get(const std::string& key, const Object& version, uint64_t offset, size_t size) {
  Call read{.action = "read", .method = "GET", .key = key};
  read.headers = {fmt::format("Range: bytes={}-{}", offset, offset + size - 1), "If-Match: " + version.etag};
  Reply reply = call(read);
  if (reply.body.size() != size) {
    give_up(read, Fault::Unavailable, fmt::format("it gave {} bytes for {}", reply.body.size(), size));
  }
  return std::move(reply.body);
}

Object Bucket::put(const std::string& key, std::string_view bytes) {
  return {bytes.size(), call({.action = "write", .method = "PUT", .key = key, .body = bytes}).etag};
}

Object Bucket::copy(const std::string& from, const Object& version, const std::string& to) {
  // With x-amz-copy-source-if-match as well, libcurl 7.88 would sign the two in the wrong order.
  const Reply reply = call({.action = "write",
                            .method = "PUT",
                            .key = to,
                            .headers = {fmt::format("x-amz-copy-source: /{}{}", address_.bucket, path_of(from))},
                            .result = "CopyObjectResult"});
  return {version.size_bytes, reply.root().child_value("ETag")};
}

void Bucket::remove(const std::string& key) {
  call({.action = "remove", .method = "DELETE", .key = key, .harmless = "NoSuchKey"});
}

std::string Bucket::begin_upload(const std::string& key) {
  return call({"write", "POST", key, {{"uploads", ""}}, {}, {}, "InitiateMultipartUploadResult"})
      .root()
      .child_value("UploadId");
}

std::string Bucket::put_part(const std::string& key, const std::string& upload, size_t number, std::string_view bytes) {
  return call({"write", "PUT", key, {{"partNumber", std::to_string(number)}, {"uploadId", upload}}, {}, bytes}).etag;
}

std::string Bucket::finish_upload(const std::string& key, const std::string& upload,
                                  std::span<const std::string> etags) {
  pugi::xml_document document;
  pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
  for (size_t each = 0; each < etags.size(); ++each) {
    pugi::xml_node part = parts.append_child("Part");
    part.append_child("PartNumber").text() = each + 1;
    part.append_child("ETag").text() = etags[each].c_str();
  }
  std::ostringstream body;
  document.save(body, "", pugi::format_raw);
  return call({"write", "POST", key, {{"uploadId", upload}}, {}, body.view(), "CompleteMultipartUploadResult"})
      .root()
      .child_value("ETag");
}

void Bucket::abort_upload(const std::string& key, const std::string& upload) {
  call({"drop the unfinished upload of", "DELETE", key, {{"uploadId", upload}}, {}, {}, nullptr, "NoSuchUpload"});
}

}  // namespace weft::s3
