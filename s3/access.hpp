#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "net/peer.hpp"

namespace weft::s3 {

/// What `s3://BUCKET/PATH` names. The path is taken as typed, with no percent-decoding.
struct Address {
  /// Throws Fault::Invalid.
  static Address parse(std::string_view url);

  std::string bucket;
  std::string prefix;  ///< Empty, or with a slash at its end.
};

/// How to reach a bucket.
struct Access {
  /// Gives a variable's value, which is empty if it is not set.
  using Environment = std::function<std::string(const char* name)>;

  /// From the AWS variables alone: no file is read, and no metadata service is asked. Throws Fault::Invalid, or
  /// Fault::Unauthorized without credentials.
  static Access from(const Environment& environment, const std::string& bucket);

  Peer::Options peer;  ///< Its URL ends with the bucket, or has it in the host.
  std::string session_token;
  unsigned attempts = 0;  ///< Of each request.
};

}  // namespace weft::s3
