# One Google Benchmark program, built on request: tools/build weft_benchmarks
file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cpp)
if(sources)
  find_package(benchmark REQUIRED)
  add_executable(weft_benchmarks EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(weft_benchmarks PRIVATE ${WEFT_LIBRARIES} benchmark::benchmark_main)
endif()
