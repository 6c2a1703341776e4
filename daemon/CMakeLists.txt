weft_subdirectories()

weft_library(weft_daemon weft_http weft_inputs weft_local weft_clickhouse)
add_executable(weftd main.cpp)
target_link_libraries(weftd PRIVATE weft_daemon)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 then compiles in a third of the time.
