#include "s3/access.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "store/model/error.hpp"
#include "store/model/names.hpp"

namespace weft::s3 {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kScheme = "s3://";
/// A key has 1024 bytes at most, and the files' own names need some.
constexpr size_t kMostPrefixBytes = 700;
/// With the pauses between them, about a minute.
constexpr unsigned kUsualAttempts = 9;

bool is_word(std::string_view text, std::string_view marks) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text.front())) != 0 &&
         std::ranges::all_of(text, [&](unsigned char byte) {
           return std::isalnum(byte) != 0 || marks.find(static_cast<char>(byte)) != std::string_view::npos;
         });
}

std::string either(const Access::Environment& environment, const char* first, const char* second) {
  const std::string value = environment(first);
  return value.empty() ? environment(second) : value;
}

std::string amazons_url(const std::string& bucket, const std::string& region) {
  const std::string host = fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificates cover one more label, and no more.
  const bool fits_in_host = bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  return fits_in_host ? fmt::format("https://{}.{}", bucket, host) : fmt::format("https://{}/{}", host, bucket);
}

Url url_of(const Access::Environment& environment, const std::string& bucket, const std::string& region) {
  const std::string endpoint = either(environment, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
  if (endpoint.empty()) return Url::parse(amazons_url(bucket, region)).value();
  const auto url = Url::parse(endpoint);
  if (!url) fail(Fault::Invalid, "AWS_ENDPOINT_URL must be http://HOST:PORT or https://HOST:PORT, with no password");
  return Url::parse(url->text + "/" + bucket).value();
}

std::string credential(const Access::Environment& environment, const char* name) {
  std::string value = environment(name);
  if (!fits_in_header(value)) fail(Fault::Invalid, "{} holds a space or a control character", name);
  return value;
}

unsigned attempts_in(const std::string& text) {
  if (text.empty()) return kUsualAttempts;
  unsigned attempts = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, attempts).ptr != end || attempts == 0) {
    fail(Fault::Invalid, "AWS_MAX_ATTEMPTS is {}; give a whole number from 1 up", in_quotes(text));
  }
  return attempts;
}

}  // namespace

Address Address::parse(std::string_view url) {
  std::string_view rest = url.substr(std::min(kScheme.size(), url.size()));
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  // It is not quoted, as it may be KEY:SECRET@BUCKET.
  if (!url.starts_with(kScheme) || !is_word(bucket, "-._")) {
    fail(Fault::Invalid,
         "give a folder, or s3://BUCKET/PATH; the server goes in AWS_ENDPOINT_URL, and the credentials in "
         "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  rest.remove_prefix(bucket.size());
  while (rest.ends_with('/')) rest.remove_suffix(1);
  const std::string path = std::string(rest) + '/';
  if (const auto problem = name_problem(path, kMostPrefixBytes)) {
    fail(Fault::Invalid, "the path in {} {}", in_quotes(url), *problem);
  }
  for (const std::string_view step : {"//", "/./", "/../"}) {
    if (path.find(step) == std::string::npos) continue;
    fail(Fault::Invalid, "{} has {} in its path, which S3 servers read in different ways", in_quotes(url), step);
  }
  return {std::string(bucket), path.substr(1)};
}

Access Access::from(const Environment& environment, const std::string& bucket) {
  std::string region = either(environment, "AWS_REGION", "AWS_DEFAULT_REGION");
  if (region.empty()) region = "us-east-1";
  if (!is_word(region, "-_")) fail(Fault::Invalid, "AWS_REGION is {}; give one such as eu-west-1", in_quotes(region));
  Access access{.peer = {.ca_file = environment("AWS_CA_BUNDLE"),
                         .password = environment("AWS_SECRET_ACCESS_KEY"),
                         .signature_scope = fmt::format("aws:amz:{}:s3", region),
                         .connect_patience = 30s,
                         .patience = 2min,
                         .if_unreachable = "check the network, AWS_ENDPOINT_URL and AWS_REGION",
                         .if_untrusted = "check AWS_ENDPOINT_URL, or name its authority with AWS_CA_BUNDLE"}};
  // These stay out of the braces: if a nested initializer throws, GCC 12 frees the members before it twice.
  access.peer.url = url_of(environment, bucket, region);
  access.peer.user = credential(environment, "AWS_ACCESS_KEY_ID");
  access.session_token = credential(environment, "AWS_SESSION_TOKEN");
  access.attempts = attempts_in(environment("AWS_MAX_ATTEMPTS"));
  if (access.peer.user.empty() || access.peer.password.empty()) {
    fail(Fault::Unauthorized, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; weft reads no profile and no role");
  }
  return access;
}

}  // namespace weft::s3
