weft_library(weft_local weft_model spdlog::spdlog PkgConfig::zstd PkgConfig::xxhash)

file(GLOB hot_loops CONFIGURE_DEPENDS codec/*.cpp memtable/*.cpp compaction/merge.cpp scan/tile_reader.cpp
     write/admission.cpp log/logged_rows.cpp)
set_source_files_properties(${hot_loops} PROPERTIES COMPILE_OPTIONS -O3)
