pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
find_library(MSGPUCK_LIBRARY msgpuck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft ${sources})
target_link_libraries(weft PRIVATE weft_columnar weft_config weft_ingest weft_local weft_net weft_output weft_s3)
target_link_libraries(weft PRIVATE PkgConfig::expat PkgConfig::zip ${MSGPUCK_LIBRARY})
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 takes three times as long optimised.
