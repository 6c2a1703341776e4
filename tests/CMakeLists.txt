find_package(GTest REQUIRED)
include(GoogleTest)

# weft_tests(NAME [DEPENDENCY...]): one GoogleTest program of the current folder's sources.
function(weft_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_compile_options(${name} PRIVATE -Og)  # Compiles in half the time.
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

# What the benchmarks and fuzz targets link.
set(WEFT_LIBRARIES weft_influxql weft_query weft_expression weft_ingest weft_columnar weft_local weft_config weft_model)
list(TRANSFORM WEFT_LIBRARIES REPLACE ".+" "$<TARGET_NAME_IF_EXISTS:\\0>")

weft_subdirectories()
