find_package(ZLIB REQUIRED)
pkg_check_modules(snappy REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
find_program(FLATC flatc REQUIRED)
find_program(THRIFT_COMPILER thrift REQUIRED)
find_library(THRIFT_LIBRARY libthrift.a REQUIRED)  # Debian's shared one would bring Qt with it.

# The code for the two formats' metadata is made while configuring, so that the linter finds it without a build.
set(fresh ${CMAKE_CURRENT_BINARY_DIR}/fresh)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${fresh} ${generated})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS arrow/arrow.fbs parquet/parquet.thrift)
execute_process(COMMAND ${FLATC} --cpp --scoped-enums -o ${fresh} arrow/arrow.fbs
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${THRIFT_COMPILER} --gen cpp:no_default_operators,moveable_types -out ${fresh} parquet/parquet.thrift
                WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
# A file may give an enum any number, which C++ allows only if its type is fixed.
file(READ ${fresh}/parquet_types.h types)
string(REPLACE "enum type {" "enum type : int32_t {" types "${types}")
file(WRITE ${fresh}/parquet_types.h "${types}")
foreach(name arrow_generated.h parquet_types.h parquet_types.cpp)
  file(COPY_FILE ${fresh}/${name} ${generated}/${name} ONLY_IF_DIFFERENT)
endforeach()

weft_library(weft_columnar weft_model)
target_sources(weft_columnar PRIVATE ${generated}/parquet_types.cpp)
set_source_files_properties(${generated}/parquet_types.cpp PROPERTIES COMPILE_OPTIONS "-w;-O1")
target_include_directories(weft_columnar SYSTEM PRIVATE ${generated})
target_link_libraries(weft_columnar PRIVATE ${THRIFT_LIBRARY} PkgConfig::snappy PkgConfig::lz4 PkgConfig::zstd ZLIB::ZLIB)
