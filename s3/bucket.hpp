#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "s3/access.hpp"
#include "s3/failure.hpp"

namespace weft::s3 {

/// One version of an object.
struct Object {
  uint64_t size_bytes = 0;
  std::string etag;
};

/// The calls of the S3 API, on the keys under one address, to which they are relative. Each is tried again while the
/// trouble may pass, and then throws `Failure`, whose message holds no secret. One thread at a time may use it.
class Bucket {
 public:
  Bucket(Address address, Access access);

  /// For messages.
  [[nodiscard]] std::string url_of(std::string_view key) const;

  /// The objects whose keys start with `start`; unless `is_deep`, only those with no slash after that.
  std::map<std::string, Object> list(const std::string& start, bool is_deep);
  /// A small object, if it exists.
  std::optional<std::string> get(const std::string& key);
  /// Fails if the object is no longer that version.
  std::string get(const std::string& key, const Object& version, uint64_t offset, size_t size);
  Object put(const std::string& key, std::string_view bytes);
  Object copy(const std::string& from, const Object& version, const std::string& to);
  void remove(const std::string& key);

  /// Gives the id of an upload in parts. The key keeps what it has until that is finished.
  std::string begin_upload(const std::string& key);
  /// Parts count from 1. Gives the part's ETag.
  std::string put_part(const std::string& key, const std::string& upload, size_t number, std::string_view bytes);
  /// Gives the object's ETag.
  std::string finish_upload(const std::string& key, const std::string& upload, std::span<const std::string> etags);
  /// Does nothing if there is no such upload.
  void abort_upload(const std::string& key, const std::string& upload);

 private:
  struct Call;
  struct Reply;

  Reply call(const Call& call);
  Reply attempt(const Call& call);
  [[noreturn]] void give_up(const Call& call, Fault fault, std::string reason);
  [[nodiscard]] std::string path_of(std::string_view key) const;

  Address address_;
  Peer peer_;
  std::string session_token_;
  unsigned attempts_;
  bool was_reached_ = false;
};

}  // namespace weft::s3
