find_package(ZLIB REQUIRED)
weft_library(weft_ingest weft_model ZLIB::ZLIB PkgConfig::zstd)
# Packing neighbouring stores into vectors stalls the loads that follow them.
target_compile_options(weft_ingest PRIVATE -fno-tree-slp-vectorize)
