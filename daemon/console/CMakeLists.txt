find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED
          DOC "The dygraphs chart library, 2.2 or later (Debian: libjs-dygraphs)")

# merge_part(FILE KEY...): adds the members of openapi/FILE to `document`, under the keys.
function(merge_part file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi/${file})
  file(READ openapi/${file} part)
  string(JSON remaining LENGTH "${part}")
  while(remaining)
    math(EXPR remaining "${remaining} - 1")
    string(JSON name MEMBER "${part}" ${remaining})
    string(JSON member GET "${part}" ${name})
    string(JSON document SET "${document}" ${ARGN} ${name} "${member}")
  endwhile()
  set(document "${document}" PARENT_SCOPE)
endfunction()

# /openapi.json is one document, kept as several files.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi/document.json)
file(READ openapi/document.json document)
string(JSON document SET "${document}" info version "\"${PROJECT_VERSION}\"")
foreach(group readings catalog alerts forward service influx)
  merge_part(paths/${group}.json paths)
endforeach()
merge_part(parameters.json components parameters)
merge_part(schemas.json components schemas)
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
