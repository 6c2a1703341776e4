#include "s3/access.hpp"

#include <map>

#include <gtest/gtest.h>

namespace weft::s3 {
namespace {

/// Nothing here makes a request.
std::string url_of(const std::string& bucket, std::map<std::string, std::string> variables) {
  variables.insert({{"AWS_ACCESS_KEY_ID", "key"}, {"AWS_SECRET_ACCESS_KEY", "secret"}});
  return Access::from([&](const char* name) { return variables[name]; }, bucket).peer.url.text;
}

TEST(S3Access, AmazonHasTheBucketInTheHostIfItsCertificateCoversThat) {
  EXPECT_EQ(url_of("farm-1", {}), "https://farm-1.s3.us-east-1.amazonaws.com");
  EXPECT_EQ(url_of("farm.example", {{"AWS_DEFAULT_REGION", "eu-west-1"}}),
            "https://s3.eu-west-1.amazonaws.com/farm.example");
  EXPECT_EQ(url_of("farm", {{"AWS_REGION", "cn-north-1"}, {"AWS_DEFAULT_REGION", "eu-west-1"}}),
            "https://farm.s3.cn-north-1.amazonaws.com.cn");
}

TEST(S3Access, AnyOtherServerHasItInThePath) {
  EXPECT_EQ(url_of("farm", {{"AWS_ENDPOINT_URL", "http://nas:9000/"}}), "http://nas:9000/farm");
  EXPECT_EQ(url_of("farm", {{"AWS_ENDPOINT_URL", "http://nas"}, {"AWS_ENDPOINT_URL_S3", "https://other/s3"}}),
            "https://other/s3/farm");
}

}  // namespace
}  // namespace weft::s3
