find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED
          DOC "The dygraphs chart library, 2.2 or later (Debian: libjs-dygraphs)")

# /openapi.json is one document, kept as several files.
foreach(part document paths influx_paths parameters schemas)
  file(READ openapi/${part}.json ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi/${part}.json)
endforeach()
string(JSON document SET "${document}" info version "\"${PROJECT_VERSION}\"")
string(JSON document SET "${document}" paths "${paths}")
string(JSON remaining LENGTH "${influx_paths}")
while(remaining)
  math(EXPR remaining "${remaining} - 1")
  string(JSON path MEMBER "${influx_paths}" ${remaining})
  string(JSON operations GET "${influx_paths}" ${path})
  string(JSON document SET "${document}" paths ${path} "${operations}")
endwhile()
string(JSON document SET "${document}" components parameters "${parameters}")
string(JSON document SET "${document}" components schemas "${schemas}")
file(CONFIGURE OUTPUT openapi.json CONTENT "@document@" @ONLY)

file(GLOB files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)
list(APPEND files ${DYGRAPHS_SCRIPT} ${CMAKE_CURRENT_BINARY_DIR}/openapi.json)
add_custom_command(
  OUTPUT assets.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=assets.cpp "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${files}
  VERBATIM)

weft_library(weft_console)
target_sources(weft_console PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
