find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED
          DOC "The dygraphs chart library, 2.2 or later (Debian: libjs-dygraphs)")
file(GLOB files CONFIGURE_DEPENDS web/* openapi.json)
list(APPEND files ${DYGRAPHS_SCRIPT})

add_custom_command(
  OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cpp "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${files}
  VERBATIM)

weft_library(weft_console)
target_sources(weft_console PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
