#include "s3/claim.hpp"

#include <random>

#include "s3/failure.hpp"

namespace weft::s3 {
namespace {

// Spark, Athena and Arrow pass over names that start with an underscore.
constexpr const char* kWriter = "_weft.writer";
constexpr const char* kUpload = "_weft.upload";

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}\n", random(), random(), random());
}

}  // namespace

Claim::Claim(Bucket& bucket) : bucket_(bucket), token_(random_token()) {
  bucket_.put(kWriter, token_);
  drop_noted_upload();
}

Claim::~Claim() {
  try {
    check();
    drop_noted_upload();
    bucket_.remove(kWriter);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next writer tidies up.
  }
}

void Claim::check() {
  if (bucket_.get(kWriter) == token_) return;
  throw Failure(Fault::Unavailable,
                fmt::format("another weft has begun to write to {}, so this one stops", bucket_.url_of("")));
}

void Claim::note_upload(const std::string& key, const std::string& upload) {
  bucket_.put(kUpload, fmt::format("{}\n{}", upload, key));
}

void Claim::forget_upload() { bucket_.remove(kUpload); }

void Claim::drop_noted_upload() {
  const std::optional<std::string> note = bucket_.get(kUpload);
  if (!note) return;
  const size_t end = note->find('\n');
  try {
    if (end != std::string::npos) bucket_.abort_upload(note->substr(end + 1), note->substr(0, end));
  } catch (const Failure& failure) {
    // Credentials that may not do this must still be able to make the next backup.
    if (failure.fault() == Fault::Unavailable) throw;
  }
  forget_upload();
}

}  // namespace weft::s3
