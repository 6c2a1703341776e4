find_package(ZLIB REQUIRED)
weft_library(weft_ingest weft_model ZLIB::ZLIB PkgConfig::zstd)
