file(GLOB sources CONFIGURE_DEPENDS load/*.cpp)
add_executable(weft-load ${sources})
target_link_libraries(weft-load PRIVATE Boost::headers fmt::fmt)
