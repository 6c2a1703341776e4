weft_library(weft_local weft_upkeep)

file(GLOB hot_loops CONFIGURE_DEPENDS codec/*.cpp memtable/*.cpp summary/*.cpp compaction/block_cutter.cpp scan/tile_reader.cpp)
set_source_files_properties(${hot_loops} PROPERTIES COMPILE_OPTIONS -O3)
