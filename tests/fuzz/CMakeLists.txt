# One libFuzzer program for each NAME_fuzz.cpp; tools/fuzz builds and runs them.
# Without libFuzzer they are only object files, which gives clang-tidy their compile commands.
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(WEFT_SANITIZE MATCHES "fuzzer")
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE weft_http ${WEFT_LIBRARIES})
endforeach()
