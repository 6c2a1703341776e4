find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
weft_library(weft_http weft_routes OpenSSL::SSL ZLIB::ZLIB PkgConfig::zstd)
