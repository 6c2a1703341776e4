weft_library(weft_model Boost::headers fmt::fmt simdjson::simdjson PkgConfig::xxhash ${CCTZ_LIBRARY} Threads::Threads)
target_compile_options(weft_model PRIVATE -O3)
