# What `cmake --install` puts where. The .deb is made of the same.
include(GNUInstallDirs)

install(TARGETS weftd weft)

file(GLOB units CONFIGURE_DEPENDS systemd/*.service systemd/*.socket systemd/*.timer)
install(FILES ${units} DESTINATION lib/systemd/system)
install(FILES systemd/weft.sysusers DESTINATION lib/sysusers.d RENAME weft.conf)
install(FILES systemd/weft.sysctl DESTINATION lib/sysctl.d RENAME 60-weft.conf)

function(weft_man_page program section)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/man)
  set(page ${PROJECT_BINARY_DIR}/${program}.${section}.gz)
  add_custom_command(OUTPUT ${page} DEPENDS ${program} ${folder}/make-page ${folder}/${program}.${section}
                     COMMAND ${folder}/make-page ${folder}/${program}.${section} ${page}
                             ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
  add_custom_target(${program}_man_page DEPENDS ${page})
  add_dependencies(installable ${program}_man_page)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

# All that is installed, without the tests.
add_custom_target(installable ALL)
weft_man_page(weft 1)
weft_man_page(weftd 8)

install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
# The programs hold a copy of the chart library, whose licence asks that its notice go with it.
install(FILES /usr/share/doc/libjs-dygraphs/copyright TYPE DOC RENAME copyright.dygraphs OPTIONAL)

# The units read /etc/weft, so both system prefixes put settings there. Settings that exist are never replaced.
install(CODE "set(source \"${PROJECT_SOURCE_DIR}\")")
install(CODE [[
  set(folder "${CMAKE_INSTALL_PREFIX}/etc/weft")
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?$")
    set(folder /etc/weft)
  endif()
  function(install_settings example)
    cmake_path(GET example FILENAME name)
    if(EXISTS "$ENV{DESTDIR}${folder}/${name}")
      message(STATUS "Keeping: $ENV{DESTDIR}${folder}/${name}")
    else()
      file(INSTALL "${source}/${example}" DESTINATION "${folder}" PERMISSIONS OWNER_READ OWNER_WRITE ${ARGN})
    endif()
  endfunction()
  install_settings(config/weft.toml GROUP_READ WORLD_READ)
  install_settings(systemd/backup.env)
  install_settings(systemd/archive.env)
]])
