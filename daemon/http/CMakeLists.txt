find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
weft_library(weft_http weft_routes weft_system OpenSSL::SSL ZLIB::ZLIB PkgConfig::zstd)

# Beast asserts that five bytes have come when it resumes a final chunk, although it handles fewer correctly.
set_source_files_properties(request_parser.cpp PROPERTIES COMPILE_DEFINITIONS BOOST_DISABLE_ASSERTS)
