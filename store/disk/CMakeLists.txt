weft_library(weft_disk weft_model spdlog::spdlog PkgConfig::zstd PkgConfig::xxhash)
