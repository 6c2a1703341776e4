cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 DESCRIPTION "A daemon that stores sensor readings" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Stored floats are rebuilt by arithmetic that must round alike on every processor: no fused multiply-add.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-deprecated-declarations)  # It blames libstdc++ 12's own stable_sort on the caller.
endif()
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
  add_compile_definitions(WEFT_SANITIZED)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
find_library(CCTZ_LIBRARY cctz REQUIRED)

# weft_library(NAME [DEPENDENCY...]): a library of the current folder's sources, main.cpp apart, and of those in the
# folders below it that have no CMakeLists.txt of their own.
function(weft_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB deeper CONFIGURE_DEPENDS */*.cpp)
  foreach(source IN LISTS deeper)
    cmake_path(REPLACE_FILENAME source CMakeLists.txt OUTPUT_VARIABLE list)
    if(NOT EXISTS ${list})
      list(APPEND sources ${source})
    endif()
  endforeach()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# weft_subdirectories(): adds each folder below the current one that has a CMakeLists.txt.
function(weft_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  if(NOT BUILD_TESTING)
    list(REMOVE_ITEM lists ${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt)
  endif()
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

enable_testing()
weft_subdirectories()

include(packaging/install.cmake)
include(packaging/deb.cmake)
