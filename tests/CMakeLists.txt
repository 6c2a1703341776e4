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

weft_subdirectories()
