#pragma once

#include <string>

#include "s3/bucket.hpp"

namespace weft::s3 {

/// The right to write under an address. S3 has no lock that ends with its holder, so the newest writer takes over, and
/// an older one stops before its next change. That needs no clocks, and a writer that was killed is in nobody's way.
class Claim {
 public:
  /// Also drops the upload that an earlier writer left unfinished, whose parts would be charged for.
  explicit Claim(Bucket& bucket);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// To be called before each change. Throws `Failure` if another writer has taken over.
  void check();
  /// Keeps a note of an upload in parts, until `forget_upload`. There is one at a time.
  void note_upload(const std::string& key, const std::string& upload);
  void forget_upload();

 private:
  void drop_noted_upload();

  Bucket& bucket_;
  std::string token_;
};

}  // namespace weft::s3
