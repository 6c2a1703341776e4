find_package(ZLIB REQUIRED)
weft_library(weft_ingest weft_columnar weft_model ZLIB::ZLIB PkgConfig::zstd)
target_link_libraries(weft_ingest PRIVATE PkgConfig::re2)
# Packing neighbouring stores into vectors stalls the loads that follow them.
target_compile_options(weft_ingest PRIVATE -fno-tree-slp-vectorize)
